# Arguments: a folder of matrices, in each of which the second half of the columns is treated.
suppressPackageStartupMessages({
  library(limma)
  library(sva)
})
set.seed(1)
for (path in list.files(commandArgs(TRUE)[1], full.names = TRUE)) {
  values <- as.matrix(read.table(path))
  design <- cbind(1, seq_len(ncol(values)) > ncol(values) / 2)
  invisible(capture.output(found <- sva(values, design, design[, 1, drop = FALSE])))
  fdr <- function(design) p.adjust(eBayes(lmFit(values, design))$p.value[, 2], "BH")
  both <- cbind(fdr(design), fdr(cbind(design, if (found$n.sv > 0) found$sv)))
  write.table(both, paste0(path, ".fdr"), row.names = FALSE, col.names = FALSE)
}
