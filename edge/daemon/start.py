"""Puts the daemon together and runs it."""

import logging
import signal
from contextlib import ExitStack, closing

from edge.daemon.buzzer import Buzzer
from edge.daemon.loop import Loop
from edge.daemon.runs import Run
from edge.daemon.scoring import ModelProcess
from edge.hardware_checks import SIMULATED_CUFF_CHECK
from edge.log.kinds import TEMPERATURE_SITE
from edge.log.writer import Writer
from edge.monitor import Monitor
from edge.mqtt.link import DeviceLink
from edge.settings import Settings

logger = logging.getLogger(__name__)


def run_daemon(settings: Settings, run: Run) -> None:
    """Returns when the source ends, or after a signal to stop, with everything committed."""
    path, device = settings.log_path(run.mode), settings.device_name(run.mode)
    if settings.mqtt.enabled:
        settings.mqtt.address()  # refuse a bad broker before a log is made
    loop: Loop | None = None
    signals: list[int] = []

    def request_stop(number: int, _frame: object) -> None:
        signals.append(number)
        if loop:
            loop.stop_requested = True

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, request_stop)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # under nohup it should go on
        signal.signal(signal.SIGHUP, request_stop)

    # The link closes last, so that it can send the log's final commit.
    with ExitStack() as outer, ExitStack() as inner:
        site = {TEMPERATURE_SITE: settings.signals.temperature_site}
        writer = inner.enter_context(Writer(path, run.mode, settings.storage, device_settings=site))
        received = None if settings.model else path.with_suffix(".onnx")
        model = ModelProcess(settings.model, path.with_suffix(".model"), run.speed != 1, received)
        inner.callback(model.close)
        monitor = Monitor(settings.signals, model)
        monitor.restore(writer.restored)
        if run.mode == "simulated":
            monitor.restore([SIMULATED_CUFF_CHECK])
        source = inner.enter_context(closing(run.open_source(monitor.hardware.stored)))
        link = outer.enter_context(
            DeviceLink(
                settings.mqtt,
                settings.notify,
                device=device,
                mode=run.mode,
                boot=writer.boot,
                log_path=path,
                model_path=received,
            )
        )
        buzzer = inner.enter_context(closing(Buzzer(settings.buzzer)))
        loop = Loop(source, monitor, writer, link, model, buzzer, paced=run.speed is not None)
        loop.stop_requested |= bool(signals)
        logger.info("Monitoring as %s (%s), recording to %s", device, run.mode, path)
        loop.run()
