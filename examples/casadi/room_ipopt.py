"""Plan two hours of heating with IPOPT, on a fitted model inside CasADi.

    example_room_control && python examples/casadi/room_ipopt.py room_control.safetensors

Both the air flow and the supply temperature are free, and the cost is the true heat plus the fan's cubic power:
a problem that the built-in controller's quadratic costs cannot state.
"""

import sys
from pathlib import Path

import casadi
import numpy as np
import oplearn_casadi


def hessian_error(forecast: casadi.MX, x: casadi.MX, solution: casadi.OptiSol) -> float:
    """Relative, for a weighted sum of the forecast along one random direction, as CasADi sees it."""
    random = np.random.default_rng(0)
    weighted = casadi.dot(random.standard_normal(forecast.shape[0]), forecast)
    derivatives = casadi.Function("derivatives", [x], casadi.hessian(weighted, x))
    point = solution.value(x)
    step = 1e-6 * point * random.standard_normal(len(point))
    differences = (derivatives(point + step)[1] - derivatives(point - step)[1]) / 2
    return float(casadi.norm_2(derivatives(point)[0] @ step - differences) / casadi.norm_2(differences))


def main(path: Path) -> None:
    model = oplearn_casadi.load(path)
    history, horizon = model.info.history, model.info.horizon
    if model.channels != ["T_zone", "m_sa", "T_sa", "T_oa"]:
        sys.exit(f"{path} is not a model of the simulated room")

    problem = casadi.Opti()
    flow, supply = problem.variable(horizon), problem.variable(horizon)
    # The room has rested at 20.5 degrees, with 5 outside. Columns are samples, and the last move holds.
    resting = casadi.DM([0.19, 27, 5])
    planned = casadi.horzcat(flow, supply, 5 * np.ones(horizon)).T
    inputs = casadi.horzcat(casadi.repmat(resting, 1, history), planned, planned[:, -1])
    room = model.function(casadi.vertcat(20.5 * np.ones(history + 1), casadi.vec(inputs)))

    kilowatts = 1.005 * flow * (supply - 18) + 20 * flow**3
    problem.minimize(casadi.sum1(kilowatts) * model.info.period / 3600 + 0.01 * casadi.sumsqr(casadi.diff(supply)))
    problem.subject_to(problem.bounded(0.14, flow, 0.32))
    problem.subject_to(problem.bounded(18, supply, 38))
    problem.subject_to(room >= np.where(np.arange(horizon) < horizon * 2 // 3, 20, 21.5))
    problem.set_initial(flow, 0.2)
    problem.set_initial(supply, 30)
    options = {"hessian_approximation": "exact" if model.info.has_hessian else "limited-memory"}
    problem.solver("ipopt", {"print_time": False}, options)
    solution = problem.solve()

    if model.info.has_hessian:
        print(f"The Hessian differs from central differences by {hessian_error(room, problem.x, solution):.0e}.")
    print("\nminute  flow kg/s  supply C  room C")
    for step, row in enumerate(zip(*(solution.value(column) for column in (flow, supply, room)), strict=True)):
        print(f"{(step + 1) * model.info.period / 60:6.0f} {row[0]:10.3f} {row[1]:9.1f} {row[2]:7.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
