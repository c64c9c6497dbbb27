# Saves one small cohort in each of R's usual containers. Run `Rscript make.R` in this folder.
# Needs Biobase, SummarizedExperiment, edgeR and Matrix.
suppressMessages({library(Biobase); library(SummarizedExperiment); library(edgeR); library(Matrix)})
set.seed(1)
genes <- paste0("ENSG", 1:30)
samples <- c("007", "P-2", "P3", "P4", "P5", "Tum\u00f6r")
counts <- matrix(rpois(180, 2^runif(30, 5, 11)), 30, dimnames = list(genes, samples))
counts[2, 3] <- NA
pheno <- data.frame(
  relapse = c(TRUE, FALSE, NA, TRUE, FALSE, FALSE), months = c(1.5, NA, 3, 4, 5, 60),
  batch = factor(c(2, 1, 1, NA, 2, 2)), age = c(50L, 61L, NA, 40L, 33L, 70L),
  group = c("\u226565", "b", NA, "b", "a", "a"), seen = as.Date("2020-03-01") + 0:5,
  row.names = samples
)
features <- data.frame(symbol = paste0("KRT", 1:30), row.names = genes)
write.table(counts, "counts.tsv", sep = "\t", quote = FALSE, fileEncoding = "UTF-8")

saveRDS(counts, "matrix.rds")
saveRDS(t(counts) + 0, "turned_xz.rds", compress = "xz", version = 2)
saveRDS(Matrix(counts, sparse = TRUE), "sparse.rds", compress = "bzip2")
saveRDS(as.data.frame(counts), "frame.rds", compress = FALSE)
saveRDS(data.frame(gene = factor(genes), counts, row.names = NULL, check.names = FALSE), "column.rds")
saveRDS(pheno[6:1, ], "pheno.rds")

eset <- ExpressionSet(counts, AnnotatedDataFrame(pheno), AnnotatedDataFrame(features))
saveRDS(eset, "eset.rds")
saveRDS(list(GSE1_series_matrix.txt.gz = eset), "geoquery.rds")
se <- SummarizedExperiment(list(tpm = counts / 7, counts = counts), colData = pheno, rowData = features)
saveRDS(se, "se.rds")
ranges <- GRanges("chr1", IRanges(1:30 * 100, width = 50), symbol = features$symbol)
names(ranges) <- genes
saveRDS(SummarizedExperiment(list(unname(counts)), colData = pheno, rowRanges = ranges), "ranged.rds")
dge <- DGEList(replace(counts, is.na(counts), 0), samples = pheno[-5], genes = features)
dge$counts <- counts
saveRDS(dge, "dgelist.rds")

helper <- compiler::cmpfun(function(x) x + 1)
save(counts, pheno, features, helper, file = "workspace.RData")
logged <- log2(counts)
save(counts, logged, file = "two.RData", compress = "xz")
saveRDS(lm(months ~ age, pheno)$coefficients, "vector.rds")
