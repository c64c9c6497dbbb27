# Arguments: a folder that holds `counts`, and the number of samples in the first group.
suppressPackageStartupMessages(library(edgeR))
arguments <- commandArgs(TRUE)
reads <- calcNormFactors(DGEList(as.matrix(read.table(file.path(arguments[1], "counts")))))
design <- cbind(1, seq_len(ncol(reads)) > as.integer(arguments[2]))
p <- data.frame(
  limma_trend = eBayes(lmFit(cpm(reads, log = TRUE), design), trend = TRUE)$p.value[, 2],
  voom = eBayes(lmFit(voom(reads, design), design))$p.value[, 2],
  edgeR = glmQLFTest(glmQLFit(estimateDisp(reads, design, tagwise = FALSE), design))$table$PValue
)
fdr <- sapply(p, p.adjust, "BH")
write.table(fdr, file.path(arguments[1], "fdr"), sep = "\t", row.names = FALSE)
