"""The command's options. Every `gmulab` command loads this module, so the work itself is imported on demand."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gmulab.robustness import BATCH_SIZE


def robustness(
    model: Annotated[
        Path,
        Argument(
            help="timm/NAME, a comparison's or a run's folder, an ONNX file, or a program from torch.export.save."
        ),
    ],
    images: Annotated[Path, Argument(help="A folder with one subfolder of test images for each class.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the table and the page go.")],
    classes: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="The model's classes in its order, one a line.  [default: those that its file names]",
        ),
    ] = None,
    normalize: Annotated[
        Literal["0..1", "-1..1", "0..255", "imagenet"] | None,
        Option(help="The pixels' scale in training.  [default: the file's, or else found from clean accuracy]"),
    ] = None,
    mean: Annotated[str | None, Option(metavar="R,G,B", help="Subtracted from pixels of 0..1. Needs --std.")] = None,
    std: Annotated[str | None, Option(metavar="R,G,B", help="What they are then divided by.")] = None,
    bgr: Annotated[bool, Option("--bgr", help="Give the model blue first, as OpenCV does.")] = False,
    layout: Annotated[
        Literal["nchw", "nhwc"] | None, Option(help="Channels first or last, if the model runs either way.")
    ] = None,
    image_size: Annotated[int | None, Option(min=8, help="Images' side, if the model's file leaves it open.")] = None,
    crop: Annotated[
        float | None,
        Option(min=0.1, max=1, metavar="SHARE", help="Take this share of the centre, such as 0.875; do not stretch."),
    ] = None,
    grey: Annotated[bool, Option("--grey", help="Convert colour images for a model of grey ones.")] = False,
    suite: Annotated[
        Literal["mnist", "cifar", "imagenet"] | None,
        Option(help="[default: imagenet from 96 pixels up; below that, mnist for grey and cifar for colour]"),
    ] = None,
    corruption: Annotated[list[str] | None, Option(metavar="NAME", help="Only this one. May be repeated.")] = None,
    severity: Annotated[list[int] | None, Option(metavar="N", help="Only this one. May be repeated.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Score only so many images, drawn at random.")] = None,
    batch_size: Annotated[int, Option(min=1, help="The most images that the model is given at once.")] = BATCH_SIZE,
    seed: Annotated[int, Option(min=0, help="Seeds the corruptions and --limit.")] = 0,
    adapt: Annotated[
        bool, Option("--adapt", help="Also score it with batch norm fitted to unlabelled images.")
    ] = False,
    strength: Annotated[
        float | None,
        Option(min=0.01, max=1, help="How far --adapt moves the statistics.  [default: 1/3, or 1 for gmulab's models]"),
    ] = None,
    save: Annotated[bool, Option("--save", help="Write the adapted model to DIR/adapted.pt2.")] = False,
) -> None:
    """Measure how a model's accuracy falls on corrupted images."""
    from gmulab.robustness.options import Options
    from gmulab.robustness.run import run

    options = Options(
        classes=classes,
        normalize=normalize,
        mean=mean,
        std=std,
        bgr=bgr,
        layout=layout,
        image_size=image_size,
        crop=crop,
        grey=grey,
        suite=suite,
        corruptions=corruption or None,
        severities=severity or None,
        limit=limit,
        batch_size=batch_size,
        seed=seed,
        adapt=adapt or save or strength is not None,
        strength=strength,
        save=save,
    )
    run(model.expanduser(), images.expanduser(), out.expanduser(), options)
