# Arguments: a folder for the Golub data and limma's table, and the repeats. Prints CPU seconds.
library(limma)
arguments <- commandArgs(TRUE)
setwd(arguments[1])
data(golub, package = "multtest")
dimnames(golub) <- list(golub.gnames[, 3], paste0("s", seq_along(golub.cl)))
write.table(golub, "golub.tsv", sep = "\t", quote = FALSE, col.names = NA)
design <- data.frame(sample = colnames(golub), leukemia = c("ALL", "AML")[golub.cl + 1])
write.table(design, "design.tsv", sep = "\t", quote = FALSE, row.names = FALSE)

top <- function() {
  values <- as.matrix(read.delim("golub.tsv", row.names = 1))
  fit <- lmFit(values, model.matrix(~leukemia, read.delim("design.tsv")))
  topTable(eBayes(fit), 2, Inf, confint = TRUE)
}
write.table(top(), "top.tsv", sep = "\t", quote = FALSE)
cat(median(replicate(as.integer(arguments[2]), sum(system.time(top())[1:2]))))
