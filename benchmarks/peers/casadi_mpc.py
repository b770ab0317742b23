"""Solve the steps of a control example again with CasADi and IPOPT, and compare costs and times.

    example_room_control && OMP_NUM_THREADS=1 python casadi_mpc.py room_control

IPOPT gets the same model as an external function, with the library's own compiled derivatives and exact Hessians,
and starts each step from its last solution and multipliers, shifted by a sample. Its time is the solver's own, without
Python. Costs are compared above the price of the lowest inputs, which no plan can avoid. Prints one JSON line.
Its default settings are the fastest that were found to stay within 0.1% of the cost; a second thread slows it down.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import casadi
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/casadi"))
import oplearn_casadi

Arrays = dict[str, np.ndarray]
PARAMETERS = ("window", "offsets", "reference", "tracked", "price", "previous")


def read_steps(path: Path) -> tuple[Any, Arrays]:
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    names = json.loads(header.pop("__metadata__")["model"])
    return names, {
        name: np.frombuffer(content[start:][slice(*entry["data_offsets"])]).reshape(entry["shape"])
        for name, entry in header.items()
    }


class Problem:
    """The cost of control/mpc_problem.hpp, with a slack variable for each output that has a band. Columns are steps."""

    def __init__(self, model: oplearn_casadi.Model, names: Any, steps: Arrays, options: dict[str, Any]) -> None:
        self.horizon = horizon = model.info.horizon
        inputs = np.array([steps[f"input.{name}"] for name in names["inputs"]])
        self.lowest, self.highest, self.initial, self.rate, move, effort, rest = inputs.T
        tracking, violation = np.array([steps[f"output.{name}"] for name in names["outputs"]]).T
        bounded = np.isfinite(steps["lower"]) | np.isfinite(steps["upper"])
        self.banded = np.flatnonzero(bounded.reshape(-1, len(tracking)).any(axis=0)).tolist()

        x = casadi.MX.sym("x", (len(inputs) + len(self.banded)) * horizon)
        plan, slack = casadi.vertsplit(x.reshape((-1, horizon)), [0, len(inputs), len(inputs) + len(self.banded)])
        shapes = [(model.info.input_size, 1), (model.info.outputs, horizon), *[(len(tracking), horizon)] * 2]
        symbols = [casadi.MX.sym("p", *shape) for shape in [*shapes, plan.shape, (len(inputs), 1)]]
        given, offsets, reference, tracked, price, previous = symbols
        window = casadi.MX(given)
        places = [model.input_place(name, step) for step in range(horizon + 1) for name in names["inputs"]]
        window[places] = casadi.vec(casadi.horzcat(plan, plan[:, -1]))
        forecast = casadi.reshape(model.function(window), *offsets.shape) + offsets
        outputs = forecast[[model.channels.index(name) for name in names["outputs"]], :]
        changes = plan - casadi.horzcat(previous, plan[:, :-1])

        def squares(weights: np.ndarray, values: casadi.MX) -> casadi.MX:
            return casadi.dot(casadi.DM(weights), casadi.sum2(values**2))

        cost = squares(tracking, tracked * (outputs - reference)) + squares(violation[self.banded], slack)
        cost += squares(effort, plan - rest) + squares(move, changes) + casadi.dot(price, plan - self.lowest)
        p = casadi.vvcat(symbols)
        g = casadi.vec(casadi.vertcat(changes, outputs[self.banded, :] + slack))
        self.evaluate = casadi.Function("evaluate", [x, p], [cost, g])
        settings = {"ipopt": options, "print_time": False, "record_time": True, "calc_lam_p": False}
        self.solver = casadi.nlpsol("mpc", "ipopt", {"x": x, "p": p, "f": cost, "g": g}, settings)

    def by_step(self, of_inputs: np.ndarray, of_bands: np.ndarray | float) -> np.ndarray:
        inputs = np.broadcast_to(of_inputs, (self.horizon, len(self.rate)))
        return np.hstack([inputs, np.broadcast_to(of_bands, (self.horizon, len(self.banded)))]).ravel()

    def arguments(self, step: Arrays) -> Arrays:
        step = step | {"tracked": np.isfinite(step["reference"]), "reference": np.nan_to_num(step["reference"])}
        lower, upper = (step[name].reshape(self.horizon, -1)[:, self.banded] for name in ("lower", "upper"))
        return {
            "p": np.concatenate([step[name] for name in PARAMETERS]),
            "lbx": self.by_step(self.lowest, -np.inf),
            "ubx": self.by_step(self.highest, np.inf),
            "lbg": self.by_step(-self.rate, lower),
            "ubg": self.by_step(self.rate, upper),
        }

    def cost_of(self, plan: np.ndarray, arguments: Arrays) -> float:
        """With the least slack that the plan needs. The plan must keep its hard limits."""
        x = self.by_step(plan, 0)
        g = self.evaluate(x, arguments["p"])[1].full().ravel()
        lacking = (np.clip(g, arguments["lbg"], arguments["ubg"]) - g).reshape(self.horizon, -1)
        if (
            max(np.abs(lacking[:, : plan.shape[1]]).max(), np.abs(plan.clip(self.lowest, self.highest) - plan).max())
            > 1e-3
        ):
            raise ValueError("a plan breaks its hard limits")
        return float(self.evaluate(self.by_step(plan, lacking[:, plan.shape[1] :]), arguments["p"])[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("example", type=Path, help="the example's files, without their ending")
    parser.add_argument("--steps", type=int, default=576)
    parser.add_argument("--tolerance", type=float, default=1e-3, help="IPOPT's")
    parser.add_argument("--barrier", type=float, default=1e-6, help="IPOPT's mu_init")
    typed = parser.parse_args()
    model = oplearn_casadi.load(typed.example.with_suffix(".safetensors"))
    names, steps = read_steps(typed.example.with_suffix(".steps"))
    options = {"print_level": 0, "sb": "yes", "tol": typed.tolerance, "mu_init": typed.barrier}
    options |= {"warm_start_init_point": "yes"}
    options |= {"hessian_approximation": "exact" if model.info.has_hessian else "limited-memory"}
    problem = Problem(model, names, steps, options)

    previous, start = problem.initial, {"x0": problem.by_step(problem.initial, 0)}
    rows = []
    for i in range(min(typed.steps, len(steps["plan"]))):
        step = {name: values[i] for name, values in steps.items() if "." not in name}
        arguments = problem.arguments(step | {"previous": previous})
        result = problem.solver(**arguments, **start)
        solution = {name: result[name].full().reshape(problem.horizon, -1) for name in ("x", "lam_x", "lam_g")}
        start = {f"{name}0": np.vstack([values[1:], values[-1:]]).ravel() for name, values in solution.items()}
        plan, stats = step["plan"].reshape(problem.horizon, -1), problem.solver.stats()
        costs = [problem.cost_of(found, arguments) for found in (plan, solution["x"][:, : plan.shape[1]])]
        in_functions = sum(seconds for name, seconds in stats.items() if name.startswith("t_wall_nlp_"))
        times = [step["microseconds"][0], 1e6 * stats["t_wall_total"], 1e6 * (stats["t_wall_total"] - in_functions)]
        rows.append([*costs, *times, stats["iter_count"], stats["success"]])
        previous = plan[0]

    our_cost, their_cost, our_us, their_us, bare_us, iterations, solved = np.array(rows).T
    excess = our_cost / their_cost - 1
    report = {
        "steps": len(rows),
        "ipopt_failures": np.sum(solved == 0),
        "ipopt_iterations": iterations.mean(),
        "median_us": np.median(our_us),
        "ipopt_median_us": np.median(their_us),
        "mean_us": our_us.mean(),
        "ipopt_mean_us": their_us.mean(),
        "ipopt_mean_us_without_the_model": bare_us.mean(),
        "total_cost_excess": our_cost.sum() / their_cost.sum() - 1,
        "worst_cost_excess": excess.max(),
        "best_cost_excess": excess.min(),
        "steps_over_0.1_percent": np.sum(excess > 1e-3),
    }
    print(json.dumps({"workload": typed.example.name} | {name: float(f"{x:.4g}") for name, x in report.items()}))


if __name__ == "__main__":
    main()
