# Writes oracle.json: limma on a simulated, unbalanced time course. Run it in this folder.
library(limma)
set.seed(1)
design <- expand.grid(time = c("0", "2", "10"), subject = paste0("s", 1:7))[-c(5, 18), ]
design$treatment <- factor(ifelse(design$subject %in% c("s1", "s2", "s3"), "control", "drug"))
design$age <- round(rnorm(nrow(design)), 2)
values <- matrix(rnorm(60 * nrow(design)), 60) / sqrt(rgamma(60, 3, 3))
late <- design$treatment == "drug" & design$time != "0"
values[1:15, late] <- values[1:15, late] + 2
values <- round(values * 256) / 256  # Exact in float32.
gappy <- values
gappy[cbind(sample(60, 40, TRUE), sample(nrow(design), 40, TRUE))] <- NA

tested <- function(values, matrix, columns) {
  fit <- eBayes(lmFit(values, matrix))
  topTable(fit, coef = columns, number = Inf, sort.by = "none", confint = TRUE)
}
by_time <- model.matrix(~ 0 + time, design)
drug <- by_time * (design$treatment == "drug")
colnames(drug) <- paste0("drug", 1:3)
subjects <- model.matrix(~ 0 + subject, design)
oracle <- list(
  design = design, values = values, gappy = gappy,
  any_time = tested(values, cbind(by_time, drug), 4:6),
  blocks = tested(values, cbind(subjects, by_time[, -1], drug[, -1]), 10:11),
  covariate = tested(values, cbind(by_time, age = design$age, drug), 6),
  missing = tested(gappy, cbind(by_time, drug), 6)
)
for (name in names(oracle)[-(1:3)]) {
  kept <- c("logFC", "CI.L", "CI.R", "P.Value", "adj.P.Val")
  oracle[[name]] <- oracle[[name]][intersect(kept, names(oracle[[name]]))]
}
jsonlite::write_json(oracle, "oracle.json", dataframe = "columns", digits = 10, na = "null")
