"""The one search box."""

from cams.search.genes import STRONGEST
from cams.search.lookup import Lookup
from tests.report import results


def matching(text):
    return results.specific().lookup.matches(text).dropna()


def test_far_down_the_list_a_subtype_is_still_found_by_its_outcome_genes(monkeypatch):
    monkeypatch.setattr("cams.search.lookup.MOST_RANKED", 0)
    result = results.specific()
    lookup = Lookup(result)
    for row, name in enumerate(result.subtypes["subtype_id"]):
        assert all(lookup.with_gene(g)[row] for g in result.outcome_genes(name, ratios=False).gene)


def test_every_subtype_is_found_by_the_genes_on_its_page():
    result = results.specific()
    testable = result.subtypes.query("1 < events < patients_tested - 1")["subtype_id"]
    assert (result.subtypes["verdict"][testable.index] == "none").any()
    for row, name in testable.items():
        strongest = result.gene_table(name, ratios=False)["gene"]
        for gene in (strongest[0], strongest[STRONGEST - 1], result.identifier_genes(name)[-1]):
            assert matching(gene.swapcase())[row].startswith(f"{gene}: ")


def test_a_whole_name_is_itself_and_a_part_is_every_name_that_holds_it():
    result = results.specific()
    members, ids = result.members(), result.subtypes["subtype_id"]
    assert ids[matching(" p7 ").index].tolist() == ids[members.loc["P7"].to_numpy()].tolist()
    assert matching(ids[0].upper()).index.tolist() == [0]
    assert ids[matching("-1").index].tolist() == [name for name in ids if "-1" in name]
    assert matching("ONERROR")[0].endswith("outcome gene")
    assert matching(".*").empty
    assert results.no_candidates().lookup.matches("G5").empty
