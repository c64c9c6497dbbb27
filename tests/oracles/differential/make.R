# Writes oracle.json: limma's trend and camera on simulated data. Run it in this folder.
library(limma)
set.seed(1)
group <- rep(0:1, c(5, 6))
age <- round(rnorm(11), 2)
means <- runif(150, 0, 10)
noise <- matrix(rnorm(150 * 11), 150)
noise[1:20, ] <- noise[1:20, ] + 0.7 * rep(rnorm(11), each = 20)
values <- means + noise * exp(-means / 6) / sqrt(rgamma(150, 5, 5))
values[11:35, group == 1] <- values[11:35, group == 1] + 0.6
values[41:50, group == 1] <- values[41:50, group == 1] - 0.7
values[150, ] <- values[149, ]  # A tie.
values <- round(values * 256) / 256  # Exact in float32.
sets <- list(correlated = 1:20, up = 21:35, down = 38:50, null = 120:150, one = 25)

design <- cbind(1, age, group)
trend <- eBayes(lmFit(values, design), trend = TRUE)
ranked <- camera(values, sets, design, use.ranks = TRUE, inter.gene.cor = NA, sort = FALSE)
oracle <- list(
  group = group, age = age, values = values, sets = lapply(sets, function(rows) I(rows - 1)),
  trend = topTable(trend, 3, Inf, sort.by = "none", confint = TRUE)[c("CI.L", "P.Value")],
  camera = ranked
)
jsonlite::write_json(oracle, "oracle.json", dataframe = "columns", digits = 10, na = "null")
