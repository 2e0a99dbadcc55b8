"""The standard battery behind `modaudit suite`: its rows, its checks, their references and the scorecard."""
