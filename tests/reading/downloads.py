"""Folders as quantifiers and portals lay them out."""

import pandas as pd

from tests.reading.tables import write


def put(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return write(folder, name, content)


def salmon(folder, counts, inside=""):
    for sample in counts:
        table = pd.DataFrame({"Length": 900, "TPM": 1.5, "NumReads": counts[sample]})
        put(folder, f"{sample}/{inside}quant.sf", table.rename_axis("Name"))
        put(folder, f"{sample}/{inside}cmd_info.json", "{}")
        put(folder, f"{sample}/{inside}aux_info/ambig_info.tsv", "UniqueCount\tAmbigCount\n1\t2\n")
        put(folder, f"{sample}/{inside}logs/salmon_quant.log", "done\n")
    put(folder, "tx2gene.tsv", "ENST1\tENSG1\n")
    return folder


def kallisto(folder, counts):
    for sample in counts:
        table = pd.DataFrame({"length": 900, "est_counts": counts[sample], "tpm": 1.5})
        put(folder, f"{sample}/abundance.tsv", table.rename_axis("target_id"))
        put(folder, f"{sample}/abundance.h5", b"\x89HDF")
        put(folder, f"{sample}/run_info.json", "{}")
    return folder


def star(folder, counts):
    for sample in counts:
        rows = "".join(f"{gene}\t{n}\t0\t{n}\n" for gene, n in counts[sample].items())
        put(folder, f"{sample}_ReadsPerGene.out.tab", "N_unmapped\t9\t9\t9\n" + rows)
        put(folder, f"{sample}_Log.final.out", "Started job on |\tMay 1\n")
        put(folder, f"{sample}_SJ.out.tab", "chr1\t5\t9\n")
    return folder


def gdc(folder, counts):
    """With the sample sheet, which alone has the samples' names."""
    sheet = ["File ID\tFile Name\tData Type\tCase ID\tSample ID\tSample Type"]
    for number, sample in enumerate(counts):
        file_id = f"{number:08x}-1111-2222-3333-444444444444"
        name = f"{9 - number:08x}-aaaa.rna_seq.augmented_star_gene_counts.tsv"
        text = "# gene-model: GENCODE v36\ngene_id\tgene_name\tunstranded\ttpm_unstranded\n"
        text += "N_unmapped\t\t500\t\n"
        text += "".join(f"{gene}\t{gene}\t{n}\t1.5\n" for gene, n in counts[sample].items())
        put(folder, f"{file_id}/{name}", text)
        put(folder, f"{file_id}/annotations.txt", "id\tnotes\n1\tseen\n")
        put(folder, f"{file_id}/logs/{name}.parcel", b"\x80\x02")
        sheet.append(f"{file_id}\t{name}\tCounts\tcase {number}\t{sample}\tPrimary Tumor")
    put(folder, "MANIFEST.txt", "id\tfilename\n")
    put(folder, "gdc_sample_sheet.2024-03-01.tsv", "\n".join(sheet))
    return folder


def matrix_market(folder, counts, prefix=""):
    cells = counts.reset_index(drop=True).set_axis(range(counts.shape[1]), axis=1).stack()
    text = "%%MatrixMarket matrix coordinate integer general\n%\n"
    text += f"{len(counts)} {counts.shape[1]} {len(cells)}\n"
    text += "".join(f"{row + 1} {column + 1} {n}\n" for (row, column), n in cells.items())
    put(folder, f"{prefix}matrix.mtx", text)
    put(folder, f"{prefix}features.tsv", "".join(f"{g}\t{g.lower()}\tGene\n" for g in counts.index))
    put(folder, f"{prefix}barcodes.tsv", "\n".join(counts))
    return folder
