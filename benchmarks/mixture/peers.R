# Usage: Rscript peers.R limma|mclust VALUES DESIGN NUMBER OUT
# limma tests the last NUMBER columns of the design. mclust fits NUMBER clusters to the
# least-squares coefficients of all its columns but the first.
arguments <- commandArgs(trailingOnly = TRUE)
values <- as.matrix(read.table(arguments[2], na.strings = "nan"))
design <- as.matrix(read.table(arguments[3]))
number <- as.integer(arguments[4])
if (arguments[1] == "limma") {
  fit <- limma::eBayes(suppressWarnings(limma::lmFit(values, design)))
  table <- limma::topTable(fit, coef = tail(seq_len(ncol(design)), number), number = Inf, sort.by = "none")
  result <- table[, c("P.Value", "adj.P.Val")]
} else {
  suppressPackageStartupMessages(library(mclust))
  effects <- t(qr.solve(design, t(values)))[, -1]
  result <- Mclust(effects, G = number, modelNames = c("EII", "EEE"), verbose = FALSE)$classification
}
write.table(result, arguments[5], row.names = FALSE, col.names = FALSE, na = "nan")
