"""What a screen, a button or a script can ask the monitor to do."""

from typing import Annotated, Literal

import msgspec

Name = Annotated[str, msgspec.Meta(max_length=40)]
Pseudonym = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}\Z")]
Symptom = Literal["chest_pain", "breathless", "palpitations", "dizzy", "other"]


class Command(
    msgspec.Struct, frozen=True, kw_only=True, tag_field="action", forbid_unknown_fields=True
):
    pass


class Pause(Command, frozen=True, tag="pause"):
    """Silence the alarms that are sounding. They stay on screen."""

    seconds: Annotated[float, msgspec.Meta(ge=1, le=180)] = 120


class Standby(Command, frozen=True, tag="standby"):
    """The patient is off the sensors for a while, so their absence raises nothing."""

    seconds: Annotated[float, msgspec.Meta(ge=1, le=4 * 3600)] = 900


class Resume(Command, frozen=True, tag="resume"):
    """End a pause or standby."""


class Reset(Command, frozen=True, tag="reset"):
    """Clear the latched alarms whose cause is gone."""


class SoundTest(Command, frozen=True, tag="sound_test"):
    pass


class Enter(Command, frozen=True, tag="enter"):
    """Values named in edge.person.values, in its units or words. All are taken, or none."""

    values: dict[Name, float | Name | None]


class AddNote(Command, frozen=True, tag="note"):
    text: Annotated[str, msgspec.Meta(max_length=1000)] = ""
    symptom: Symptom | None = None


class SetLimits(Command, frozen=True, tag="limits"):
    """Fields of edge.alarms.limits.Limits. None restores the default."""

    limits: dict[Name, float | None]


class CheckCuff(Command, frozen=True, tag="check_cuff"):
    """The hand pump's dial is being held at this pressure."""

    dial_mmhg: Annotated[float, msgspec.Meta(ge=20, le=300)]


class SetUpright(Command, frozen=True, tag="upright"):
    """The patient is sitting or standing upright now, which orients the motion sensor."""


class StartExercise(Command, frozen=True, tag="exercise_start"):
    pass


class StopExercise(Command, frozen=True, tag="exercise_stop"):
    """`abandoned` is a test cut short for no medical reason, which records nothing."""

    outcome: Literal["completed", "symptoms", "abandoned"]
    angina: bool | None = None


class Admit(Command, frozen=True, tag="admit"):
    person: Pseudonym


class Discharge(Command, frozen=True, tag="discharge"):
    pass


AnyCommand = (
    Pause
    | Standby
    | Resume
    | Reset
    | SoundTest
    | Enter
    | AddNote
    | SetLimits
    | CheckCuff
    | SetUpright
    | StartExercise
    | StopExercise
    | Admit
    | Discharge
)
