# The release of SGLang that first has a feature for a model class, from the releases' source since 0.5.6.post2. A
# class is left out where it has had the feature for as long as both existed, or does not have it yet.
schema: 1
features:
  # SGLang's own code for the class: an `EntryClass` in srt/models/.
  model:
    "0.5.7": [GlmAsrForConditionalGeneration, MiMoV2FlashForCausalLM]
    "0.5.8": [AfmoeForCausalLM, Glm4MoeLiteForCausalLM, IQuestCoderForCausalLM, IQuestLoopCoderForCausalLM]
    "0.5.9":
      [BailingMoeV2_5ForCausalLM, Ernie4_5_VLMoeForConditionalGeneration, Exaone4ForCausalLM, ExaoneMoEForCausalLM,
       GPTJForCausalLM, GlmMoeDsaForCausalLM, GlmOcrForConditionalGeneration, GraniteMoeHybridForCausalLM,
       InternS1ProForConditionalGeneration, KimiK25ForConditionalGeneration, Lfm2ForCausalLM, Lfm2MoeForCausalLM,
       LightOnOCRForConditionalGeneration, Qwen3_5ForConditionalGeneration, Qwen3_5MoeForConditionalGeneration,
       SDARForCausalLM, SDARMoeForCausalLM, Step3p5ForCausalLM, StepVLForConditionalGeneration]
    "0.5.10rc0": [SarvamMLAForCausalLM, SarvamMoEForCausalLM, WhisperForConditionalGeneration]
    "0.5.10": [Lfm2VlForConditionalGeneration]
    "0.5.11":
      [Gemma4ForCausalLM, Gemma4ForConditionalGeneration, HYV3ForCausalLM, MiMoV2ForCausalLM,
       MossVLForConditionalGeneration, Qwen3ASRForConditionalGeneration, VoxtralForConditionalGeneration]
    "0.5.12":
      [DeepseekV4ForCausalLM, InternS2PreviewForConditionalGeneration, LagunaForCausalLM,
       MiniCPMV4_6ForConditionalGeneration]
    "0.5.13":
      [Cohere2MoeForCausalLM, Cohere2VisionForConditionalGeneration, Gemma4UnifiedForConditionalGeneration,
       NemotronHPuzzleForCausalLM, Step3p7ForConditionalGeneration]
    "0.5.14": [MiMoV2ASRForCausalLM, ZayaForCausalLM]
    "0.5.15":
      [DFlashLagunaForCausalLM, HrmTextForCausalLM, LocateAnythingForConditionalGeneration, UnlimitedOCRForCausalLM]
    "0.5.16":
      [GlmImageForConditionalGeneration, InklingForConditionalGeneration, MellumForCausalLM, MiniMaxM3SparseForCausalLM,
       MiniMaxM3SparseForConditionalGeneration]
    "0.5.17": [KimiK3ForConditionalGeneration, Qwen3_5ForCausalLM, Qwen3_5MoeForCausalLM]
    "0.5.18": [InternS2MobiusForConditionalGeneration, MuseGlimmerForCausalLM, MuseGlimmerForConditionalGeneration]
    "0.5.19":
      [BailingMoeV3ForCausalLM, Dots3NoteForCausalLM, GraniteMoeSWAForCausalLM, GraniteMoeSharedForCausalLM,
       GraniteSWAForCausalLM, KimiK3LinearForCausalLM, MiniCPMSALAForCausalLM, Spark2_5ForCausalLM]
    "0.5.20":
      [Cosmos3EdgeForConditionalGeneration, Cosmos3ForConditionalGeneration, FalconMambaForCausalLM,
       Glm5NextForConditionalGeneration, HYV4ForCausalLM, K2HorizonForCausalLM, Mamba2ForCausalLM, MambaForCausalLM,
       NanbeigeForCausalLM, Qwen4ExpForConditionalGeneration, XllmForCausalLM]
    "0.5.21":
      [BailingMM2NativeForConditionalGeneration, BailingMMNativeForConditionalGeneration,
       BailingMoeV3VLForConditionalGeneration, GigaChat35ForCausalLM, IQuestQ1ForCausalLM]
    "0.5.22": [ExaoneMoeForCausalLM]
    "0.5.23": [BeamForCausalLM, MiniCPMV4_7ForConditionalGeneration, MuseSparkForConditionalGeneration]
  # `forward` takes `pp_proxy_tensors`, and a later stage finds in them what it needs.
  pipeline:
    "0.5.7": [Qwen3VLForConditionalGeneration, Qwen3VLMoeForConditionalGeneration]
    "0.5.10rc0":
      [KimiK25ForConditionalGeneration, MiniMaxM2ForCausalLM, Qwen3_5ForConditionalGeneration,
       Qwen3_5MoeForConditionalGeneration]
    "0.5.13": [Gemma4ForCausalLM, Gemma4ForConditionalGeneration]
    "0.5.21": [Glm5NextForConditionalGeneration, Qwen4ExpForConditionalGeneration]
    "0.5.22": [SolarForCausalLM]
  # The class has `set_eagle3_layers_to_capture`, and hands on those layers' states.
  EAGLE3:
    "0.5.9": [BailingMoEForCausalLM, BailingMoeForCausalLM, BailingMoeV2ForCausalLM, Qwen3NextForCausalLM]
    "0.5.10rc0": [KimiK25ForConditionalGeneration]
    "0.5.11":
      [InternS1ProForConditionalGeneration, Qwen3VLForConditionalGeneration, Qwen3VLMoeForConditionalGeneration,
       Qwen3_5ForConditionalGeneration, Qwen3_5MoeForConditionalGeneration]
    "0.5.12": [Gemma3ForCausalLM, Gemma3ForConditionalGeneration, Gemma4ForCausalLM, Gemma4ForConditionalGeneration]
    "0.5.18": [MiniMaxM3SparseForConditionalGeneration]
    "0.5.22": [Qwen3_5ForCausalLM, Qwen3_5MoeForCausalLM]
    "1.0.1": [Qwen4ExpForConditionalGeneration]
  # Likewise with `set_dflash_layers_to_capture`.
  DFLASH:
    "0.5.14": [Gemma4ForCausalLM, Gemma4ForConditionalGeneration, Gemma4UnifiedForConditionalGeneration]
    "0.5.15": [LagunaForCausalLM]
    "0.5.17": [InklingForConditionalGeneration]
    "0.5.19": [Lfm2ForCausalLM, Lfm2MoeForCausalLM, NemotronHForCausalLM, NemotronHPuzzleForCausalLM]
    "0.5.20": [MiMoV2FlashForCausalLM, MiMoV2ForCausalLM]
    "0.5.21": [KimiK3ForConditionalGeneration, KimiK3LinearForCausalLM, Lfm2VlForConditionalGeneration]
    "0.5.23": [MiniMaxM3SparseForConditionalGeneration]
    "1.0.1": [PixtralForConditionalGeneration, Qwen4ExpForConditionalGeneration]
