// Turns a sensor's raw samples into the line that is drawn. Causal, so nothing waits.

const MAINS_HZ = [50, 60];
const NOTCH_Q = 3; // wide: a cheap converter's clock moves the hum
const RATE_TOLERANCE = 0.02;

export const ECG_HIGH_HZ = 40;

function biquad(hz, rate, q, numerator) {
  const angle = (2 * Math.PI * hz) / rate;
  const [cos, alpha] = [Math.cos(angle), Math.sin(angle) / (2 * q)];
  const [b0, b1, b2, a1, a2] = [...numerator(cos), -2 * cos, 1 - alpha].map((c) => c / (1 + alpha));
  let [z1, z2] = [0, 0];
  return (x) => {
    const y = b0 * x + z1;
    z1 = b1 * x - a1 * y + z2;
    z2 = b2 * x - a2 * y;
    return y;
  };
}

const notch = (hz, rate) => biquad(hz, rate, NOTCH_Q, (cos) => [1, -2 * cos, 1]);
const lowPass = (hz, rate) =>
  biquad(hz, rate, Math.SQRT1_2, (cos) => [(1 - cos) / 2, 1 - cos, (1 - cos) / 2]);

/** First order. It starts as a running mean, so that it settles in one cycle, not in several. */
function highPass(hz, rate) {
  const share = 1 - Math.exp((-2 * Math.PI * hz) / rate);
  let [level, seen] = [0, 0];
  return (x) => {
    level += Math.max(share, 1 / ++seen) * (x - level);
    return x - level;
  };
}

/** Filters one channel's blocks. A gap or a fault gives NaN, and a fresh start after it. */
export class Conditioner {
  #stages = null;
  #rate = NaN;
  #next = NaN;
  #first = 0;

  /** `band` is [low, high] in Hz. */
  constructor(channel, band) {
    this.channel = channel;
    this.band = band;
  }

  filter({ start, rate, samples, fault }) {
    const continues = Math.abs(start - this.#next) < 1.5 / rate;
    if (!continues || Math.abs(rate / this.#rate - 1) > RATE_TOLERANCE) this.#stages = null;
    this.#next = start + samples.length / rate;
    // Clipped ECG is still the patient's, and may be fibrillation. Other faults hold no signal.
    const unusable = fault && !(fault === "saturated" && this.channel === "ecg");
    return Float32Array.from(samples, (sample) => {
      if (unusable || sample === null) {
        this.#stages = null;
        return NaN;
      }
      if (!this.#stages) this.#restart(rate, sample);
      return this.#stages.reduce((x, stage) => stage(x), this.#centred(sample));
    });
  }

  #centred(sample) {
    const isLight = this.channel === "ir" || this.channel === "red";
    // Each pulse absorbs light, so turn it over, as a share of the light that arrives.
    if (isLight) return this.#first ? (this.#first - sample) / Math.abs(this.#first) : 0;
    return sample - this.#first;
  }

  #restart(rate, first) {
    const [low, high] = this.band;
    const fits = (hz) => hz < 0.48 * rate;
    const hums = this.channel === "ecg" ? MAINS_HZ.filter(fits) : [];
    this.#stages = [
      ...hums.map((hz) => notch(hz, rate)),
      ...[high].filter(fits).map((hz) => lowPass(hz, rate)),
      highPass(low, rate),
    ];
    [this.#rate, this.#first] = [rate, first];
  }
}
