# Writes oracle.json from simulated data. Run here: Rscript make.R
# Needs genefilter, qvalue and jsonlite.
suppressMessages({library(genefilter); library(qvalue); library(jsonlite)})
set.seed(1)

genes <- 60
patients <- 24
x <- round(matrix(rnorm(genes * patients), genes) + rnorm(genes, 8), 3)
y <- rep(c(0, 1, 1), length.out = patients)
x[1:8, y == 1] <- x[1:8, y == 1] + 1.5
age <- round(rnorm(patients, 60, 8) + 4 * y)
batch <- rep(0:1, each = patients / 2)

tests <- rowttests(x, factor(y, levels = c(1, 0)))
adjusted <- t(apply(x, 1, function(g) summary(lm(g ~ y + age + factor(batch)))$coefficients["y", ]))

centred <- x - rowMeans(x)
gene_tree <- hclust(dist(centred), "complete")
counts <- c(2, 3, 5, 8, 16)

# Algorithm 1 for one chunk, by trying every cut of the patients' tree from the top.
least <- 6
candidates <- list()
for (k in counts) {
  for (identifier in split(seq_len(genes), cutree(gene_tree, k))) {
    if (length(identifier) < 5) next
    patient_tree <- hclust(dist(t(centred[identifier, ])), "complete")
    for (j in 2:patients) {
      large <- Filter(function(g) length(g) >= least, split(seq_len(patients), cutree(patient_tree, j)))
      if (length(large) >= 2) {
        candidates <- c(candidates, lapply(unname(large), function(g) g - 1))
        break
      }
    }
  }
}

p <- signif(c(runif(150), rbeta(50, 0.3, 8)), 6)
p[2] <- p[1]
q <- qvalue(p, lambda = 0.5)

write_json(
  list(
    x = x, y = y, age = age, batch = batch,
    effect = tests$dm, t = tests$statistic, p = tests$p.value,
    adjusted_effect = adjusted[, 1], adjusted_t = adjusted[, 3], adjusted_p = adjusted[, 4],
    heights = gene_tree$height, counts = counts, cuts = t(cutree(gene_tree, counts)),
    least = least, candidates = unique(candidates),
    p_values = p, q_values = q$qvalues, pi0 = q$pi0
  ),
  "oracle.json", digits = 10, auto_unbox = TRUE
)
