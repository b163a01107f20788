"""Named feature sets, with the measures that each field reports most often."""

# With rate=1 the edges are fractions of the sampling rate, so these suit any rate, known or not.
_OCTAVES = ", ".join(
    f"octave{number}: [{2.0 ** (number - 8) if number > 1 else 0}, {2.0 ** (number - 7)}]"
    for number in range(1, 7)
)

PRESETS = {
    "eeg": (
        "band_power, spectral_entropy, hjorth, rms, line_length, zero_crossings(threshold=mean), "
        "higuchi_fd, katz_fd, petrosian_fd, dfa, svd_entropy(center=True), permutation_entropy, "
        "sample_entropy"
    ),
    "vibration": (
        "rms, crest_factor, kurtosis, skewness, zero_crossings(threshold=mean, normalize=True), "
        "spectral_entropy, permutation_entropy, dispersion_entropy, "
        f"band_power(rate=1, bands={{{_OCTAVES}}}), "
        f"band_power(rate=1, bands={{{_OCTAVES}}}, envelope=True)"
    ),
}
