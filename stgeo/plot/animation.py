"""The map through time, as an animated GIF."""

from io import BytesIO

import numpy as np
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from PIL import Image

from ..colours import FAINT
from . import style
from .canvas import Canvas, detail_of, simplified
from .frame import frame_map, map_size
from .maps import add_date_bar, add_outlines, add_polygons, add_tracks, date_scale
from .selection import Selection, frame_times, travels
from .wording import Calendar, on_axis

MOST_FRAMES = 80
DOTS_PER_INCH = 100
# Milliseconds: the whole film, the longest frame, and the pause at the end.
FILM, LONGEST_FRAME, PAUSE = 8000, 700, 2000


def animation(shown: Selection) -> bytes:
    outlines, subject = shown.outlines, style.subject(shown.objects)
    times = frame_times(outlines, MOST_FRAMES)
    moments = on_axis(times)
    first, stop = (np.searchsorted(moments, on_axis(outlines[end])) for end in ("t_start", "t_end"))
    seen = first < stop
    outlines, first, stop = outlines[seen], first[seen], stop[seen]
    canvas, steps = Canvas.of(outlines.geometry), travels(shown.steps)
    shapes, tracks = canvas.place(outlines.geometry), canvas.place(steps.geometry)
    shapes, bounds = simplified(shapes, detail_of(shapes)), shapely.total_bounds(shapes)
    dates, calendar = date_scale(outlines), Calendar.of(outlines["time"])
    colours = dates.to_rgba(on_axis(outlines["time"]))

    figure = Figure(map_size(canvas, bounds), DOTS_PER_INCH, layout="constrained")
    screen, ax = FigureCanvasAgg(figure), figure.add_subplot()
    frame_map(ax, canvas, shapes, shown.units, subject)
    if len(times) > 1:
        add_date_bar(ax, dates, shown.units)
    screen.draw()
    figure.set_layout_engine("none")
    ax.set_autoscale_on(False)

    frames = []
    for frame, time in enumerate(times):
        now, past = (first <= frame) & (frame < stop), stop <= frame
        add_outlines(ax, shapes[now], colours[now], np.zeros(now.sum(), bool), bounds)
        trail = to_rgba_array(FAINT) * [0.6, 0.6, 0.6, 0.4]
        add_polygons(
            ax, shapes[past], facecolors="none", edgecolors=trail, linewidths=0.5, zorder=0
        )
        add_tracks(ax, tracks[(steps["t_end"] <= time).to_numpy()], bounds)
        style.entitle(ax, f"{subject}, {calendar.say(time)}")
        screen.draw()
        frames.append(Image.fromarray(np.asarray(screen.buffer_rgba())).convert("RGB").quantize())
        for drawn in list(ax.collections):
            drawn.remove()

    gif, each = BytesIO(), min(FILM // len(frames), LONGEST_FRAME)
    lasts = [*[each] * (len(frames) - 1), PAUSE]
    duration = lasts if len(frames) > 1 else PAUSE
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=duration, loop=0)
    return gif.getvalue()
