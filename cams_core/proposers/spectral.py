"""scikit-learn's spectral biclustering (Kluger et al. 2003), on each chunk of genes."""

import numpy as np
from threadpoolctl import threadpool_limits

from cams_core.arrays import random_stream
from cams_core.candidates import Candidates, between_share
from cams_core.proposers.base import Space
from cams_core.stages import checkpoint
from cams_core.streams import Stream

_PATIENT_CLUSTERS = (2, 3, 4, 5)
_GENE_CLUSTERS = 4
_COMPONENTS = 6


class SpectralProposer:
    """Each cluster of patients is a candidate, named by the gene cluster that splits it best."""

    def __init__(self, space: Space) -> None:
        self.space = space

    def count(self) -> int:
        return self.space.settings.shuffles * self.space.chunks

    def propose(self, index: int) -> Candidates:
        from sklearn.cluster import SpectralBiclustering

        space, chunk = self.space, self.space.chunk(index)
        values = space.values[chunk].astype(float)
        seed = int(random_stream(space.settings.seed, Stream.SPECTRAL, index).integers(2**31))
        groups = []
        for clusters in _PATIENT_CLUSTERS if min(values.shape) > _COMPONENTS + 1 else ():
            checkpoint()
            model = SpectralBiclustering(
                (_GENE_CLUSTERS, clusters), n_components=_COMPONENTS, n_init=1, random_state=seed
            )
            with threadpool_limits(1, user_api="openmp"):  # k-means rounds by its thread count.
                model.fit(values)
            identifiers = [chunk[model.row_labels_ == k] for k in np.unique(model.row_labels_)]
            for members in model.column_labels_ == np.arange(clusters)[:, None]:
                if space.min_patients <= members.sum() < len(members):
                    shares = [between_share(space.values[genes], members) for genes in identifiers]
                    groups.append((members, identifiers[int(np.argmax(shares))]))
        return Candidates.describe(space.values, groups, "spectral")
