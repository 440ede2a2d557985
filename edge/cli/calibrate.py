"""cardioedge calibrate"""

import click

from edge.cli.analyze import recording_options


@click.command()
@click.argument("readings", nargs=-1, required=True, metavar="RECORDING[@SECONDS]=SPO2...")
@recording_options
def command(readings: tuple[str, ...], channels: dict[str, str], rate: float | None) -> None:
    """Fit the SpO2 curve against a reference oximeter.

    Give each of the reference's readings with the recording of red and infrared light made at
    the time, and the second in it unless the reading holds throughout. Five are needed, spanning
    8 points. The setting to paste goes to stdout. Never lower anyone's oxygen for this outside a
    supervised laboratory.

    \b
    Example:
      cardioedge calibrate night.edf@60=97 night.edf@900=94 night.edf@1320=91 \\
          night.edf@1500=88 rest.edf=98
    """
    from edge.signals.pulse import calibration
    from edge.signals.settings import MAXIM_CURVE

    references = [calibration.parse_reference(text) for text in readings]
    ratios, readings_used = [], []
    for (path, second, spo2), ratio, problem in calibration.measure(references, channels, rate):
        where = path.name if second is None else f"{path.name} at {second:g} s"
        found = f"skipped: {problem}" if ratio is None else f"R = {ratio:.3f}"
        click.echo(f"{where}: {spo2:g}%, {found}", err=True)
        if ratio is not None:
            ratios.append(ratio)
            readings_used.append(spo2)
    curve, error = calibration.fit(ratios, readings_used)
    default_error = calibration.error_of(MAXIM_CURVE, ratios, readings_used)
    click.echo(
        f"# Fitted to {len(ratios)} readings from {min(readings_used):g} to "
        f"{max(readings_used):g}%, and untested outside them.\n"
        f"# Error on a reading left out: {error:.1f} points RMS "
        f"(the default curve: {default_error:.1f}).\n"
        f"[signals]\nspo2_curve = {list(curve)}"
    )
