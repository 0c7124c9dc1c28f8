"""python -m benchmarks.cost"""

import logging

import structlog

from benchmarks.cost import measure, specialists

structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
print(measure.report(measure.measure()))
seconds = specialists.measure()
print(
    f"\nOne specialist: {seconds[1]:.2f} s. Four: {seconds[4]:.2f} s, or {seconds[4] / seconds[1]:.2f} times as long."
)
