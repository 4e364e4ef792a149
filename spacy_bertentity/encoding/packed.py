"""BERT's forward pass for inference on a CPU: without padding, masks or modules to call.

It needs only torch. ONNX Runtime gained no more than torch's int8 products, which this uses.
"""

from collections.abc import Callable
from itertools import accumulate, groupby
from math import log, sqrt
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, gelu, scaled_dot_product_attention

from spacy_bertentity.encoding.windows import runs_of

Linear = Callable[[Tensor], Tensor]
MakeLinear = Callable[[Tensor, Tensor], Linear]

# So many pieces' activations stay in a core's cache.
_PIECES_A_THREAD = 256
_LONG = 40  # pieces, from which on plain products are faster than torch's fused attention
_SAFE_SUM = 2.0**100  # of a row of attention weights: float32 holds it and its inverse


def is_plain_bert(config: Any) -> bool:
    """Return whether a Hugging Face config is of a BERT encoder that `PackedBert` can run."""
    is_bert = config.model_type == "bert" and config.hidden_act == "gelu"
    return is_bert and not getattr(config, "is_decoder", False)


class PackedBert:
    """Runs the Hugging Face model `bert` without padding, until that one's weights change.

    `make_linear` builds each linear layer from its weight and bias.
    """

    def __init__(self, bert: Any, make_linear: MakeLinear) -> None:
        self.config, self.device, self._embeddings = bert.config, bert.device, bert.embeddings
        heads, self.width = bert.config.num_attention_heads, bert.config.hidden_size
        with torch.no_grad():
            self._layers = [_Layer(layer, heads, make_linear) for layer in bert.encoder.layer]

    def states(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the last layer's vectors for right-padded `inputs`, with zeros for the padding."""
        is_piece = inputs["attention_mask"].bool()
        states = torch.zeros(*is_piece.shape, self.width)
        return states.index_put_((is_piece,), self.piece_states(inputs))

    def piece_states(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the last layer's vectors for the sequences in `inputs`, end to end, unpadded."""
        return self._read(inputs, only_first=False)

    def first_states(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the [CLS] vector of each sequence in `inputs`, skipping most of the last layer."""
        return self._read(inputs, only_first=True)

    @torch.no_grad()
    @torch.autocast("cpu", enabled=False)
    def _read(self, inputs: dict[str, Tensor], only_first: bool) -> Tensor:
        vectors, lengths = self._embed(inputs), inputs["attention_mask"].sum(1).tolist()
        edges, parts = [*accumulate(lengths, initial=0)], []
        for run in runs_of(lengths, _PIECES_A_THREAD * torch.get_num_threads()):
            part = vectors[edges[run.start] : edges[run.stop]]
            shapes = [(len([*equal]), length) for length, equal in groupby(lengths[run])]
            for layer in self._layers:
                part = layer(part, shapes, only_first and layer is self._layers[-1])
            parts.append(part)
        return _joined(parts)

    def _embed(self, inputs: dict[str, Tensor]) -> Tensor:
        cells, tables = inputs["attention_mask"].nonzero(as_tuple=True), self._embeddings
        ids, types = inputs["input_ids"][cells], tables.token_type_embeddings.weight
        segments = (
            types[inputs["token_type_ids"][cells]] if "token_type_ids" in inputs else types[0]
        )
        words = embedding(ids, tables.word_embeddings.weight)
        return tables.LayerNorm(
            words + segments + embedding(cells[1], tables.position_embeddings.weight)
        )


class _Layer:
    def __init__(self, layer: Any, heads: int, make_linear: MakeLinear) -> None:
        def joined(*parts: Any) -> Linear:
            return make_linear(*(torch.cat([getattr(x, name) for x in parts]) for name in names))

        attention, names, self._heads = layer.attention.self, ("weight", "bias"), heads
        # With this in the queries, a product with a key is the base-2 logarithm of its weight.
        scale = 1 / (log(2) * sqrt(attention.query.out_features // heads))
        query = SimpleNamespace(
            weight=attention.query.weight * scale, bias=attention.query.bias * scale
        )
        self._to_heads = joined(query, attention.key, attention.value)
        self._from_heads = joined(layer.attention.output.dense)
        self._widen, self._narrow = joined(layer.intermediate.dense), joined(layer.output.dense)
        self._norms = [
            (norm.normalized_shape, norm.weight, norm.bias, norm.eps)
            for norm in (layer.attention.output.LayerNorm, layer.output.LayerNorm)
        ]

    def __call__(self, vectors: Tensor, shapes: list[tuple[int, int]], only_first: bool) -> Tensor:
        """`shapes` has the number and the length of each run of equally long sequences."""
        projected, width, attended = self._to_heads(vectors), vectors.shape[1], []
        start, firsts = 0, list[int]()
        for count, length in shapes:
            end = start + count * length
            heads = projected[start:end].view(count, length, 3, self._heads, -1)
            queries, keys, values = heads.permute(2, 0, 3, 1, 4).unbind()
            if only_first:
                queries, firsts = queries[:, :, :1], [*firsts, *range(start, end, length)]
            if length < _LONG or only_first:
                attended.append(_fused_attention(queries, keys, values).reshape(-1, width))
            else:
                attended += map(_attention, queries, keys, values)
            start = end
        mixed = self._from_heads(_joined(attended))
        mixed += vectors[firsts] if only_first else vectors
        vectors = torch.layer_norm(mixed, *self._norms[0])
        output = self._narrow(gelu(self._widen(vectors))).add_(vectors)
        return torch.layer_norm(output, *self._norms[1])


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """From one sequence's heads to its rows. It saves softmax's passes over the weights: the
    largest score is not taken off unless that is needed, and the sums divide only the result."""
    weights = torch.bmm(queries, keys.mT).exp2_()
    sums = weights.sum(2, keepdim=True)
    least, most = sums.aminmax()
    if not 1 / _SAFE_SUM < least.item() <= most.item() < _SAFE_SUM:
        return _fused_attention(queries[None], keys[None], values[None])[0].flatten(1)
    heads, length, size = values.shape
    mixed = values.new_empty(length, heads, size)
    torch.div(torch.bmm(weights, values), sums, out=mixed.transpose(0, 1))
    return mixed.flatten(1)


def _fused_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return scaled_dot_product_attention(queries, keys, values, scale=log(2)).transpose(1, 2)


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts) if parts[1:] else parts[0]
