"""libshardplan through ctypes, for the many evaluations of a fit."""
import ctypes
from collections.abc import Mapping
from pathlib import Path


class Library:
    def __init__(self, build: Path) -> None:
        self.functions = ctypes.CDLL(str(next(build.rglob("libshardplan.so"))))
        self.functions.sp_planner_new.restype = ctypes.c_void_p
        self.functions.sp_planner_error.restype = ctypes.c_char_p

    def evaluate(self, settings: Mapping[str, object], *columns: str) -> list[float]:
        """The columns of the one plan that the settings name."""
        call = self.functions
        planner, plans, number = ctypes.c_void_p(call.sp_planner_new()), ctypes.c_void_p(), ctypes.c_double()
        try:
            refused = any(call.sp_planner_set(planner, name.encode(), str(value).encode())
                          for name, value in settings.items())
            if refused or call.sp_planner_eval(planner, ctypes.byref(plans)):
                raise ValueError(call.sp_planner_error(planner).decode())
            values = []
            for column in columns:
                if call.sp_plans_number(plans, ctypes.c_size_t(0), column.encode(), ctypes.byref(number)):
                    raise ValueError(f"{column} is not a numeric column")
                values.append(number.value)
            return values
        finally:
            call.sp_plans_free(plans)
            call.sp_planner_free(planner)
