"""The headings that the field's tools and portals use, spelled as `cells.plain` spells them."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Each list is in order of preference.
SYMBOLS = _words("""
    genesymbol hugosymbol symbol hgncsymbol prgenesymbol genesymbols mgisymbol genename
    externalgenename featurename ilmngene geneassignment identifier
""")
GENE_IDS = _words("""
    idref probeid probesetid probe probeset probes ilmnid geneid geneids gene genes ensemblid
    ensemblgeneid ensembl ensg transcriptid targetid trackingid featureid feature mirnaid mirna
    transcriptclusterid entrezgeneid entrezid entrezgene entrez prgeneid
""")
SAMPLE_IDS = _words("""
    sampleid sample samples samplename samplenames sampleidentifier samplebarcode geoaccession gsm
    bcrsamplebarcode samplesubmitterid barcode arrayid array run cell
""")
PATIENT_IDS = _words("""
    patientid patient patients patientidentifier patientbarcode bcrpatientbarcode casesubmitterid
    caseid patientnumber patientno patientcode subjectid subject usubjid participantid participant
    individualid individual donorid donor
""")
SUBJECT_IDS = (*PATIENT_IDS, *_words("animalid animal mouseid mouse"))
OTHER_IDS = _words("id name names rowname rownames index unnamed0 submitterid indexlevel0")
IDS = frozenset((*SYMBOLS, *GENE_IDS, *SAMPLE_IDS, *PATIENT_IDS, *OTHER_IDS))

# What qPCR and protein assays call the thing that they measure, and qPCR its values.
TARGETS = _words("targetname detectorname detector target assayname assay analyte protein")
CYCLES = _words("ct cq cp crt cт ctvalue cqvalue ctmean cqmean meanct meancq")
DELTA_CYCLES = _words("dct dcq deltact deltacq δct δcq")

FAMILIAR_GENES = frozenset(
    _words("TP53 EGFR MYC ESR1 ERBB2 GAPDH ACTB BRCA1 KRAS PTEN CDH1 MKI67 A2M VIM CCND1 BCL2")
)

# Columns of numbers that describe a gene.
GENE_ANNOTATION = frozenset(
    _words("""
        chr chrom chromosome chromosomename seqnames start end stop strand position startposition
        endposition genestart geneend genestartbp geneendbp txstart txend length len width size
        genelength effectivelength transcriptlength exonlength genesize gc gccontent percentgc
        locuslink taxid gi hgncid ncbigeneid arrayaddressid gweight gorder description biotype
        mean average avg median sd stdev variance total sum basemean aveexpr logcpm logfc log2fc
        log2foldchange foldchange lfcse stat pvalue pval padj adjpval fdr qvalue row rownumber no
    """)
)

# Rows that sum up others: HTSeq's (which newer versions prefix with __), STAR's and people's.
SUMMARY_ROWS = frozenset(
    _words("""
        nofeature ambiguous toolowaqual notaligned alignmentnotunique nunmapped nmultimapping
        nnofeature nambiguous total totals grandtotal sum mean average median librarysize eweight
    """)
)

# Numbers about a patient that sit among the genes of a combined table. None is a human gene.
CLINICAL_NUMBERS = frozenset(
    _words("""
        age sex gender stage grade batch class label target outcome response group status event
        time os ostime osstatus osevent osmonths osdays dfs dfstime dfsstatus dfsmonths rfs rfstime
        pfs pfstime pfi pfitime dss dsstime survival survtime survivaltime futime fustat followup
        relapse recurrence death dead vitalstatus censored treatment subtype months days years y
    """)
)

# What instruments write among numbers where they have none. In a clinical table these are values.
NO_VALUE = frozenset(
    _words("""
        none nan nat
        undetermined undet noct nocq noamp nd notdetected undetected nodata novalue missing
        filtered invalid failed excluded ndef lod lloq loq belowlod blq bloq bdl oor
    """)
)

# The column that holds the expression in a quantifier's file for one sample, and its scale.
QUANTIFIER_COUNTS = _words("unstranded expectedcount numreads estcounts readcount rawcount")
