"""One noise model, and the changes and verdicts that follow from it. docs/detection.md has the equations.

    log(value) = level + loadings · the run's state + noise

The ways in are `changes.analyse`, `compare.compare`, `backtest.backtest` and `two_sample.contrast`.

    observations   values as logarithms, with worse upwards
    noise          the shape of each series' noise
    levels         the levels that explain a series best
    runner         the loadings and each run's state; `jobs`, `hardware` and `shared_steps` bound them
    fit            all of those, fitted to a table
    steps          which steps are believed, and their suspects; `figures` puts them in measured values
    usual_runner   how slow each run was, and where the fleet changed
    prediction     the gate: a new run against the runs before it
    estimates      what each point is believed to be, which is all that a comparison looks up
"""
