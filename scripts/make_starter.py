"""Writes the starter's synthetic history and parts catalogue: `python scripts/make_starter.py [FOLDER]`.

Each callout starts from a fault. The fault gives the symptoms that are reported and, most days, the parts
that are used. Nothing here knows of any model: how hard a shape is comes from how it is written.
"""

import csv
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SEED = 1
CALLOUTS = 6000
SHAPES = {"written": 45, "terse_photo": 22, "unusual_equipment": 14, "repeat_fault": 10, "phone": 9}

PART_NOT_NEEDED = 0.015
SURPRISE_ON_SITE = 0.01
COORDINATOR_SLIPS = 0.14
NOT_IN_VAN_STOCK = 0.4

CATALOGUE = {
    "MS-100": "Mechanical seal",
    "GK-110": "Casing gasket set",
    "GP-120": "Gland packing",
    "SL-130": "Shaft sleeve",
    "BR-200": "Bearing kit",
    "LS-210": "Oil lip seal",
    "IM-300": "Impeller",
    "TB-310": "Throatbush",
    "VL-320": "Volute liner",
    "CP-400": "Coupling element",
    "VB-410": "V-belt set",
    "FV-500": "Foot valve",
    "CV-510": "Check valve",
    "ST-520": "Suction strainer",
    "PG-530": "Pressure gauge",
    "CT-600": "Motor contactor",
    "FS-610": "Float switch",
    "MF-620": "Motor cooling fan",
    "PH-700": "Peristaltic hose",
    "HL-710": "Hose lubricant",
    "DK-720": "Diaphragm kit",
    "AV-730": "Air valve kit",
    "SR-740": "Progressive cavity stator",
    "IQ-750": "Dosing injection quill",
    "PP-760": "Plunger packing set",
    "CG-770": "Submersible cable gland",
}


@dataclass(frozen=True)
class Fault:
    """`symptoms` and `notes` (the same in shorthand) have alternatives between bars."""

    weight: int
    parts: str
    symptoms: str
    notes: str = ""
    equipment: str = ""


COMMON = (
    Fault(
        14,
        "MS-100 GK-110",
        "the mechanical seal is leaking|water is spraying from the seal housing|the seal faces are dripping "
        "constantly|there is a steady leak at the mechanical seal|the seal has let go and is spraying",
        "mech seal leaking|seal spraying|mech seal blown|seal faces dripping",
    ),
    Fault(
        9,
        "GP-120",
        "the gland is pouring water|the gland follower has no adjustment left|the packing has gone hard|"
        "the stuffing box is weeping heavily|the gland packing is blown out",
        "gland pouring|repack gland|packing gone|stuffing box weeping",
    ),
    Fault(
        4,
        "GP-120 SL-130",
        "the shaft sleeve is grooved|there is deep scoring on the sleeve|the sleeve is scored and chews up "
        "new rings|you can feel ridges along the shaft sleeve",
        "sleeve grooved|sleeve scored|ridges on sleeve",
    ),
    Fault(
        12,
        "BR-200 LS-210",
        "the bearings are rumbling|the bearing housing is too hot to touch|there is a grinding noise from the "
        "bearing end|the bearing temperature keeps climbing|the drive end bearing is growling",
        "brg noisy|bearing hot|DE brg rumbling|bearing grinding",
    ),
    Fault(
        5,
        "LS-210",
        "oil is seeping past the lip seal|the oil level drops every shift|there is an oil puddle under the "
        "barrel|the oiler bottle keeps emptying",
        "oil seeping|oil puddle|losing oil|oiler empty",
    ),
    Fault(
        9,
        "IM-300 TB-310 GK-110",
        "the impeller vanes are worn thin|flow has fallen away gradually at full speed|the impeller "
        "clearance cannot be closed up|it no longer makes head and the vanes look eroded",
        "impeller worn|low flow vanes eroded|wet end worn|impeller eroded",
    ),
    Fault(
        4,
        "VL-320 GK-110",
        "slurry is coming out of the casing weep hole|the liner has holed through|chunks of rubber liner "
        "are turning up downstream|the volute has worn through",
        "liner holed|volute holed|slurry out weep hole",
    ),
    Fault(
        7,
        "CP-400",
        "the coupling is knocking|there are rubber crumbs under the coupling guard|the coupling spider is "
        "shredded|it clunks at the coupling on every start",
        "coupling knocking|cplg spider shredded|coupling u/s",
    ),
    Fault(
        7,
        "VB-410",
        "the belts are squealing|the belts are slipping on the pulley|two belts have snapped|the vee belts "
        "are cracked and glazed",
        "belts squealing|belts snapped|v belts slipping",
    ),
    Fault(
        5,
        "FV-500 ST-520",
        "it loses prime overnight|the suction line drains back to the dam|it has to be primed by hand "
        "every morning|the foot valve is not holding prime",
        "losing prime|wont hold prime|foot valve u/s",
    ),
    Fault(
        4,
        "CV-510",
        "it spins backwards after stopping|the non-return flap slams and hammers|there is backflow through "
        "the non-return|the discharge hammers and it runs backwards",
        "NRV passing|spins backwards|NRV slamming",
    ),
    Fault(
        3,
        "PG-530",
        "the gauge needle is stuck|the pressure gauge glass is smashed|the gauge reads zero while it delivers",
        "gauge smashed|gauge stuck|gauge reads zero",
    ),
    Fault(
        5,
        "CT-600",
        "the contactor chatters and drops out|the starter buzzes but will not pull in|the contactor "
        "contacts are burnt|the starter contacts have welded shut",
        "contactor chattering|starter buzzing|contactor burnt",
    ),
    Fault(
        4,
        "FS-610",
        "it will not cut in on auto and the sump overflows|the float is waterlogged|it runs in manual but "
        "ignores the float|the level float never switches it off",
        "float u/s|no auto sump overflowing|float waterlogged",
    ),
    Fault(
        3,
        "MF-620",
        "the motor fan has lost its blades|the fan is scraping inside the cowl|no air comes through the motor cowl",
        "motor fan broken|fan scraping cowl|fan blades gone",
    ),
    Fault(
        5,
        "",
        "rags and rocks have blocked the inlet|the emergency stop needs a reset|the inlet is choked with "
        "debris|it is bogged and needs flushing",
        "inlet blocked|bogged needs flush|e-stop reset",
    ),
)

UNUSUAL = (
    Fault(
        5,
        "PH-700 HL-710",
        "the hose has burst inside|glycerine is showing in the product|the hose rupture alarm is on",
        equipment="peristaltic pump|thickener hose pump",
    ),
    Fault(
        5,
        "DK-720",
        "product is blowing out of the exhaust|the diaphragm has split|the muffler is spitting fluid",
        equipment="air-operated diaphragm pump|double diaphragm pump",
    ),
    Fault(
        3,
        "AV-730",
        "it stalls mid stroke|the air spool is sticking|it hisses and will not cycle",
        equipment="air-operated diaphragm pump|double diaphragm pump",
    ),
    Fault(
        4,
        "SR-740",
        "it ran dry and smells of burnt elastomer|the stator is swollen|the rotor is binding in the stator",
        equipment="progressive cavity pump|helical rotor pump",
    ),
    Fault(
        3,
        "IQ-750",
        "the quill has crystallised|the injection point is scaled solid|no reagent gets past the quill",
        equipment="reagent dosing skid|antiscalant metering pump",
    ),
    Fault(
        2,
        "PP-760",
        "the plungers are misting|one plunger is bypassing|the fluid end sprays round the plungers",
        equipment="triplex washdown pump|high pressure plunger pump",
    ),
    Fault(
        2,
        "CG-770",
        "it trips on earth leakage|the moisture probe is alarming|the cable entry is cracked",
        equipment="borehole submersible|shaft bottom submersible",
    ),
)

SITES = "Red Gully|North Pit|Saltpan|Ironstone Ridge|Dry Creek|West Decline|Mulga Flat"
PUMPS = "slurry pump|transfer pump|dewatering pump|process water pump|tailings pump|booster pump"
AREAS = "the mill|the thickener|the tailings dam|the wash plant|the pit floor|the ROM pad|the leach tanks"
REPORTERS = "Day shift|Night shift|The operator|The site fitter|The control room|The area supervisor"
ASIDES = (
    "Standby unit is running.|No standby available.|Please attend this week.|Production is affected.|"
    "Isolated and tagged out.|Escort needed from the gate.|Permit will be ready.|Access by the haul road.|||"
)
REPEATS = (
    "Same problem again on {tag}:|{tag} is back, second time this month:|Repeat call on {tag}:|"
    "Last repair on {tag} did not last:|Third visit to {tag} this quarter:"
)
GREETINGS = "yeah g'day|hi there|hello yeah|morning|hey mate"
SMALL_TALK = (
    "sorry the line is not the best at the moment|I was on the phone to the planner and this is on the list|"
    "the supervisor is out at the pit so it is down to me|this is the second time I have had to call this week"
)
SIGN_OFFS = "can you get someone out|give us a ring back|cheers|righto thanks|whenever you can"


def pick(chance: random.Random, alternatives: str) -> str:
    return chance.choice(alternatives.split("|"))


def describe(chance: random.Random, shape: str, fault: Fault, site: str) -> str:
    """The callout as it reaches the coordinator."""
    tag = f"PU-{chance.randint(101, 140)}"
    first, second, third = chance.sample(fault.symptoms.split("|"), 3)
    symptoms = f"{first} and {second}" if chance.random() < 0.6 else first
    pump, area, aside = pick(chance, fault.equipment or PUMPS), pick(chance, AREAS), pick(chance, ASIDES)
    if shape == "terse_photo":
        notes = ", ".join(chance.sample(fault.notes.split("|"), chance.randint(1, 2)))
        photo = f"{pick(chance, 'see photo|pic|photo attached')} IMG_{chance.randint(1000, 9999)}"
        text = f"{tag} {notes} - {photo}"
        return text.upper() if chance.random() < 0.3 else text
    if shape == "repeat_fault":
        return f"{pick(chance, REPEATS).format(tag=tag)} {symptoms}. {aside}".strip()
    if shape == "phone":
        # Callers chat first, and then say what is wrong in more ways than a writer would.
        chatter = chance.sample(SMALL_TALK.split("|"), chance.choice((0, 0, 1, 2, 2)))
        opening = ", ".join([f"{pick(chance, GREETINGS)} it's {site} here", *chatter])
        return f"{opening}, the {pump}, um {first} and {second}, yeah {third}, {pick(chance, SIGN_OFFS)}"
    forms = (
        f"{pick(chance, REPORTERS)} reports that on {pump} {tag} {symptoms}.",
        f"{pump.capitalize()} {tag} at {area}: {symptoms}.",
        f"{symptoms.capitalize()}, on the {pump} at {area} ({tag}).",
    )
    return f"{chance.choice(forms)} {aside}".strip()


def parts_used(chance: random.Random, fault: Fault) -> list[str]:
    """What the technician fitted. Now and then the job is not what its description promised."""
    parts, luck = fault.parts.split(), chance.random()
    if luck < PART_NOT_NEEDED:
        return parts[:-1]
    if luck < PART_NOT_NEEDED + SURPRISE_ON_SITE:
        return [*parts, another_part(chance, parts)]
    return parts


def coordinator_pick(chance: random.Random, fault: Fault, faults: Sequence[Fault]) -> list[str]:
    """What went on the truck: usually the right kit, else a part short, a part over or another job's kit."""
    parts = fault.parts.split()
    if chance.random() >= COORDINATOR_SLIPS:
        return parts
    other = chance.choice([rival for rival in faults if rival != fault]).parts.split()
    return chance.choice((parts[:-1] or other, [*parts, another_part(chance, parts)], other))


def another_part(chance: random.Random, parts: Sequence[str]) -> str:
    return chance.choice([part for part in ("GK-110", "LS-210", "CP-400", "PG-530") if part not in parts])


def callout(chance: random.Random, number: int) -> dict[str, str]:
    [shape] = chance.choices(list(SHAPES), list(SHAPES.values()))
    faults = UNUSUAL if shape == "unusual_equipment" else COMMON
    [fault] = chance.choices(faults, [fault.weight for fault in faults])
    site = pick(chance, SITES)
    used, packed = parts_used(chance, fault), coordinator_pick(chance, fault, faults)
    second_trip = not set(used) <= set(packed) and chance.random() < NOT_IN_VAN_STOCK
    return {
        "job_id": f"J{number:05}",
        "site": site,
        "callout": describe(chance, shape, fault, site),
        "shape": shape,
        "parts_used": ";".join(used),
        "coordinator_parts": ";".join(packed),
        "second_trip": "yes" if second_trip else "no",
    }


def write(path: Path, rows: Sequence[dict[str, str]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder: Path) -> None:
    chance = random.Random(SEED)
    write(folder / "callouts.csv", [callout(chance, number) for number in range(1, CALLOUTS + 1)])
    write(folder / "parts_catalogue.csv", [{"code": c, "description": d} for c, d in CATALOGUE.items()])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "datasets")
