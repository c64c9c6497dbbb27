# Writes simulated counts and edgeR's log2 counts per million. Run it in this folder: Rscript make.R
library(edgeR)
set.seed(1)
genes <- 300
samples <- 12
means <- outer(2^rnorm(genes, 5, 3), runif(samples, 0.3, 3))
means[1:30, 1:4] <- 20 * means[1:30, 1:4] # A few genes take over some libraries, which TMM corrects.
counts <- matrix(rnbinom(genes * samples, mu = means, size = 8), genes,
                 dimnames = list(paste0("g", 1:genes), paste0("s", 1:samples)))
write.table(counts, "counts.tsv", sep = "\t", quote = FALSE)

y <- DGEList(counts)
y <- y[filterByExpr(y, group = rep(1:4, each = 3)), , keep.lib.sizes = FALSE]
y <- calcNormFactors(y)
write.table(round(cpm(y, log = TRUE), 5), "log_cpm.tsv", sep = "\t", quote = FALSE)
