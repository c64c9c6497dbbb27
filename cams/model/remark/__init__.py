"""What a paper on a prognostic marker reports (REMARK; McShane et al. 2005)."""
