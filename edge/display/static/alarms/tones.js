// Alarm sounds modelled on IEC 60601-1-8. Each loops in the audio thread, so a browser that
// throttles a hidden tab's timers does not slow it.

const RATE = 16000;
const HARMONICS = [1, 0.7, 0.5, 0.4, 0.3];
const RAMP_SHARE = 0.15;

/** `gaps` is the silence after each pulse; the last lies between bursts. Times in seconds. */
export const BURSTS = {
  high: { hz: 660, level: 1, pulse: 0.14, gaps: [0.08, 0.08, 0.3, 0.08, 0.6, 0.08, 0.08, 0.3, 0.08, 3] },
  medium: { hz: 523, level: 0.75, pulse: 0.2, gaps: [0.16, 0.16, 6] },
  low: { hz: 392, level: 0.5, pulse: 0.2, gaps: [0.16, 20] },
};

export function synthesise({ hz, level, pulse, gaps }) {
  const length = Math.round(gaps.reduce((sum, gap) => sum + pulse + gap, 0) * RATE);
  const buffer = new AudioBuffer({ length, sampleRate: RATE });
  const loudest = HARMONICS.reduce((sum, weight) => sum + weight);
  const note = Float32Array.from({ length: pulse * RATE }, (_, index) => {
    const time = index / RATE;
    const envelope = Math.min(1, Math.min(time, pulse - time) / (RAMP_SHARE * pulse));
    const wave = HARMONICS.reduce(
      (sum, weight, n) => sum + weight * Math.sin(2 * Math.PI * hz * (n + 1) * time), 0);
    return (level * envelope * wave) / loudest;
  });
  let start = 0;
  for (const gap of gaps) {
    buffer.copyToChannel(note, 0, Math.round(start * RATE));
    start += pulse + gap;
  }
  return buffer;
}

export class Speaker {
  #audio = new AudioContext();
  #source = null;
  #priority = null;

  /** `changed` is called when the browser starts or stops blocking sound. */
  constructor(changed) {
    this.#audio.onstatechange = changed;
    for (const gesture of ["click", "keydown"]) {
      addEventListener(gesture, () => this.#audio.resume(), { capture: true });
    }
  }

  get blocked() {
    return this.#audio.state !== "running";
  }

  /** Sounds this priority until told otherwise; null is silence. */
  sound(priority) {
    if (priority === this.#priority) return;
    this.#priority = priority;
    this.#source?.stop();
    this.#source?.disconnect();
    this.#source = null;
    if (!priority) return;
    const buffer = synthesise(BURSTS[priority]);
    this.#source = new AudioBufferSourceNode(this.#audio, { buffer, loop: true });
    this.#source.connect(this.#audio.destination);
    this.#source.start();
  }
}
