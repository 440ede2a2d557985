// The latest samples of one trace, in memory that never grows.

const CAPACITY = 1 << 15;

export class History {
  #times = new Float64Array(CAPACITY);
  #values = new Float32Array(CAPACITY);
  #count = 0;

  get end() {
    return this.#count ? this.#times[(this.#count - 1) % CAPACITY] : NaN;
  }

  clear() {
    this.#count = 0;
  }

  add(start, rate, values) {
    if (start - this.end > 2.5 / rate) this.#push(start - 1 / rate, NaN);
    values.forEach((value, index) => this.#push(start + index / rate, value));
  }

  #push(time, value) {
    const slot = this.#count++ % CAPACITY;
    this.#times[slot] = time;
    this.#values[slot] = value;
  }

  /** Calls visit(time, value) from the last sample before `from` to the first after `to`. */
  each(from, to, visit) {
    const oldest = Math.max(0, this.#count - CAPACITY);
    let index = Math.max(0, this.#count - 1);
    while (index > oldest && this.#times[index % CAPACITY] > from) index--;
    for (; index < this.#count; index++) {
      const time = this.#times[index % CAPACITY];
      visit(time, this.#values[index % CAPACITY]);
      if (time > to) break;
    }
  }

  since(from) {
    const values = [];
    this.each(from, Infinity, (_, value) => values.push(value));
    return values;
  }
}
