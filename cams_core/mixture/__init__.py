"""BEMMA and SIMTAC (Dahl, 2007): Dirichlet process mixtures that test and cluster genes together.

Read in this order: `layout` and `hypotheses` (what is asked), `reduction` (each gene becomes
z ~ N(theta, I / lambda) and a residual sum of squares W), `own_tests` and `experiment` (all that
needs no mixture), `prior`, `sampler`, `chains`, `evidence` (which genes are called, and on what
grounds), and `analysis`, which joins them as stages.
"""
