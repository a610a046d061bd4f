"""The MILP planner: a linear model in cvxpy, with disjunctions added as they are needed."""
