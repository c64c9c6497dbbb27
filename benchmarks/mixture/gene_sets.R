# Arguments: a folder that holds `sets` and `values`, and the samples in each matrix.
library(limma)
arguments <- commandArgs(TRUE)
setwd(arguments[1])
members <- matrix(scan("sets", quiet = TRUE), ncol = length(readLines("sets")))
sets <- lapply(seq_len(ncol(members)), function(set) which(members[, set] == 1))
samples <- as.integer(arguments[2])
design <- cbind(1, seq_len(samples) > samples / 2)
source <- file("values", "rb")
while (length(cells <- readBin(source, "double", nrow(members) * samples, size = 4))) {
  values <- matrix(cells, ncol = samples, byrow = TRUE)
  usual <- camera(values, sets, design, sort = FALSE)
  estimated <- camera(values, sets, design, use.ranks = TRUE, inter.gene.cor = NA, sort = FALSE)
  write(c(usual$PValue, estimated$PValue), "p", length(sets), append = TRUE)
}
