# Simulates a cohort and writes oracle.json, with what survival and riskRegression make of it.
# Run it in this folder: Rscript make.R
suppressMessages({library(survival); library(riskRegression); library(prodlim); library(jsonlite)})
set.seed(2)
n <- 150
d <- data.frame(score = round(rnorm(n), 2), age = round(rnorm(n, 60, 9)), site = rep(0:1, n / 2),
                stage = factor(sample(c("I", "II", "III"), n, TRUE, c(0.5, 0.3, 0.2))))
late <- d$stage == "III"  # Its hazard rises with time.
onset <- rweibull(n, ifelse(late, 3, 1), 30 * exp(-0.6 * d$score - 0.03 * (d$age - 60)))
end <- runif(n, 5, 70)
d$time <- ceiling(pmin(onset, end))  # Many ties, also between events and censoring.
d$event <- as.numeric(onset <= end)
d$marker <- d$score / sd(d$score)

table <- function(terms) {
  fit <- coxph(as.formula(paste("Surv(time, event) ~ strata(site) +", terms)), d)
  list(ratios = unname(summary(fit)$conf.int[, -2, drop = FALSE]),
       p = I(unname(summary(fit)$coefficients[, 5])), zph = unname(cox.zph(fit)$table[, "p"]))
}
clinical <- coxph(Surv(time, event) ~ age + stage, d)
both <- coxph(Surv(time, event) ~ score + age + stage, d, x = TRUE)
compared <- concordance(clinical, both)
when <- 20
risk <- drop(predictRisk(both, d, when))
scored <- Score(list(risk), Hist(time, event) ~ 1, d, times = when, contrasts = FALSE)
then <- summary(survfit(Surv(time, event) ~ 1, d), times = when)
write_json(list(
  data = as.list(d), when = when, risk = risk,
  univariable = lapply(c("marker", "age", "stage"), table),
  multivariable = table("marker + age + stage"),
  clinical = unname(predict(clinical)), both = unname(predict(both)),
  concordance = unname(coef(compared)),
  gain_error = sqrt(drop(c(-1, 1) %*% vcov(compared) %*% c(-1, 1))),
  likelihood_ratio = anova(clinical, both)$Chisq[2],
  follow_up = unname(summary(survfit(Surv(time, 1 - event) ~ 1, d))$table["median"]),
  observed = 1 - c(then$surv, then$upper, then$lower),
  auc = scored$AUC$score$AUC, auc_error = scored$AUC$score$se, brier = scored$Brier$score$Brier
), "oracle.json", auto_unbox = TRUE, digits = 10)
