"""The page's own signal code, run in Chromium."""

import numpy as np
import pytest

RATE = 250
FILTER = """async ([samples, cuts, rate]) => {
  const { Conditioner } = await import("/static/waves/filters.js");
  const conditioner = new Conditioner("ecg", [0.5, 40]);
  return cuts.slice(1).flatMap((to, i) =>
    [...conditioner.filter({ start: cuts[i] / rate, rate, samples: samples.slice(cuts[i], to) })]);
}"""


@pytest.fixture
def page(rig, open_screen):
    return open_screen(rig.display().url).page


def test_the_ecg_filter_keeps_the_qrs_band_drops_hum_and_leaves_gaps_however_it_is_cut(page):
    def drawn(samples, cuts=()):
        return np.array(page.evaluate(FILTER, [samples, [0, *cuts, len(samples)], RATE]))

    time = np.arange(8 * RATE) / RATE
    for hz, least, most in ((10, 0.95, 1.05), (50, 0, 0.05), (60, 0, 0.05)):
        line = drawn((1000 + np.sin(2 * np.pi * hz * time)).tolist())
        assert least <= np.abs(line[-RATE:]).max() <= most

    random = np.random.default_rng(0)
    samples = random.normal(size=1000).tolist()
    samples[400:450] = [None] * 50
    whole = drawn(samples)
    assert np.flatnonzero(np.isnan(whole)).tolist() == list(range(400, 450))
    for _ in range(5):
        cuts = np.unique(random.integers(1, 1000, 30)).tolist()
        np.testing.assert_array_equal(drawn(samples, cuts), whole)


def test_a_flat_line_is_not_magnified_into_a_signal(page):
    spans = page.evaluate("""async () => {
      const { rescaled } = await import("/static/waves/scale.js");
      const noise = [-0.01, 0.01];
      return [rescaled(null, noise, 1.5, false), rescaled({ low: -2, high: 2 }, noise, 0, false)]
        .map(({ low, high }) => high - low);
    }""")
    assert spans == [1.5, 4]
