"""A program that runs llama.cpp's converter on many models, since its imports take longer than a small model does.

Its arguments are llama.cpp's folder and a JSON list of jobs.
"""

import json
import sys
from pathlib import Path


def convert(folder, out, pre=None, options=()):
    """The converter knows a pre-tokenizer by a hash of a real vocabulary's ids, so a small one's is told to it."""
    TextModel.get_vocab_base_pre = (lambda *_: pre) if pre else recognise
    sys.argv = ["convert", folder, "--outfile", out, "--outtype", "bf16", *options]
    convert_hf_to_gguf.main()


def describe(folder, out, pre):
    """Writes the metadata alone, for a folder that has only a config."""
    config = json.loads(Path(folder, "config.json").read_text())
    kind = convert_hf_to_gguf.get_model_class(config["architectures"][0])
    kind.no_mtp = config["model_type"] == "qwen3_next"  # Only its tensors tell of its draft head.
    model = kind(Path(folder), convert_hf_to_gguf.gguf.LlamaFileType.MOSTLY_BF16, Path(out), hparams=config)
    model.set_gguf_parameters()
    model.gguf_writer.add_tokenizer_pre(pre)
    model.gguf_writer.write_header_to_file(Path(out))
    model.gguf_writer.write_kv_data_to_file()
    model.gguf_writer.close()


if __name__ == "__main__":
    sys.path[0] = sys.argv[1]
    import convert_hf_to_gguf
    from conversion.base import TextModel

    recognise = TextModel.get_vocab_base_pre
    for job in json.loads(sys.argv[2]):
        (describe if job.pop("metadata_only", False) else convert)(**job)
