"""Proof that `mlmts_r_compat` gives the numbers of R's mlmts. README.md in this folder says how to run and extend it.

One table of cases drives the live comparison, the recording of R's answers, and their replay without R. Only
`r_session` touches rpy2.
"""
