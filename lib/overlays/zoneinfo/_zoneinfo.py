"""Each look-up of an offset starts by turning a datetime into seconds, which is done natively."""

from _datetime import _wall_seconds

ZoneInfo._get_local_timestamp = staticmethod(_wall_seconds)
