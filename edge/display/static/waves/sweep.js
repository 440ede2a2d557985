// Paints a trace with an erase bar. Each frame touches only the columns that the bar passed.

const GAP_MM = 4;
const LINE_MM = 0.42;
const MM_PER_REM = 4; // a page cannot know a screen's true size, so millimetres are nominal

export class Sweep {
  #column = null; // counted from time 0, so that all traces of one speed line up

  constructor(canvas, history) {
    this.canvas = canvas;
    this.history = history;
    this.context = canvas.getContext("2d");
    new ResizeObserver(() => this.#resize()).observe(canvas);
  }

  #resize() {
    const { canvas } = this;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    this.pixelsPerMm = (rem * devicePixelRatio) / MM_PER_REM;
    this.colour = getComputedStyle(canvas).color;
    this.clear();
  }

  /** The next `paint` draws the whole width again. */
  clear() {
    this.context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.#column = null;
  }

  paint(time, mmPerS, scale) {
    const { width } = this.canvas;
    if (!width || !this.pixelsPerMm) return;
    const speed = mmPerS * this.pixelsPerMm;
    const gap = Math.round(GAP_MM * this.pixelsPerMm);
    const end = Math.floor(time * speed);
    if (scale !== this.scale || speed !== this.speed) this.clear();
    Object.assign(this, { scale, speed });
    const painted = this.#column ?? -Infinity;
    if (end <= painted) return;
    // A thick line reaches back into columns that were painted before its samples came.
    const start = Math.max(painted - Math.ceil(LINE_MM * this.pixelsPerMm), end - width + gap);
    this.#inTurns(start, end + gap, (from, to, left) =>
      this.context.clearRect(from - left, 0, to - from, this.canvas.height));
    this.#inTurns(start, end, (from, to, left) => this.#stroke(from, to, left));
    this.#column = end;
  }

  /** Splits a run of columns where it wraps round. `left` is the column at the left edge. */
  #inTurns(from, to, act) {
    const { width } = this.canvas;
    for (let left = Math.floor(from / width) * width; left < to; left += width) {
      act(Math.max(from, left), Math.min(to, left + width), left);
    }
  }

  #stroke(from, to, left) {
    const { context, scale, speed, canvas: { height } } = this;
    const line = LINE_MM * this.pixelsPerMm;
    context.save();
    context.beginPath();
    context.rect(from - left, 0, to - from, height);
    context.clip();
    context.beginPath();
    let joined = false;
    this.history.each((from - line) / speed, (to + line) / speed, (time, value) => {
      const y = (height * (scale.high - value)) / (scale.high - scale.low);
      const draw = joined ? "lineTo" : "moveTo";
      joined = !Number.isNaN(value);
      if (joined) context[draw](time * speed - left, Math.min(Math.max(y, line), height - line));
    });
    Object.assign(context, { strokeStyle: this.colour, lineWidth: line, lineJoin: "round" });
    context.stroke();
    context.restore();
  }
}
