"""Proof that `mlmts_r_compat` gives the numbers of R's mlmts. docs/parity.md says how to run it.

It is installed as `mlmts_validation`, so its own modules import one another by relative names.

One table of cases drives the live comparison, the recording of R's answers, and their replay without R. Only
`r_session` touches rpy2.
"""
