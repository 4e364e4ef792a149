title: "Entity linking from a wiki"
description: >-
  Trains `bert_entity_linker` on a MediaWiki dump, and `mpr_reranker` on Zeshel or on the same
  dump, and assembles them as one pipeline. `wikipedia` downloads the dump first, and `train-kb`
  trains both on a catalogue instead.
  Set a variable like this: `spacy project run train . --vars.name=mine --vars.dump=mine.xml.bz2`.

vars:
  name: "demo"  # of this run's folders under corpus/ and training/
  dump: "assets/demo-wiki.xml"  # a file, a folder of shards, or a folder of linked notes
  zeshel: ""  # its archive or folder; empty: the reranker learns from the dump
  candidates: ""  # Zeshel's candidate lists, if they are apart from it
  red_links: "drop"  # or "keep": links to pages that the dump lacks
  min_links: 2  # that an entity needs to enter the vocabulary
  entities: "preset"  # "named"; "all": common nouns and dates too; "auto": by the links
  lang: ""  # empty: the dump's own
  namespaces: ""  # that hold articles besides the main one, such as "Lore,Game"
  max_pages: ""  # that are labelled for training; 0: all; empty: the preset's
  preset: "cpu"  # a config in configs/
  gpu: -1  # a device's number, or -1 for none
  encoder: ""  # of the linker and of the reranker's search; empty: the preset's
  reranker_encoder: ""  # of the reranker's reader
  head: ""  # "gated" or "paper"; empty: the preset's
  reader: ""  # the reranker's: "baseline", "uni" or "bi"; empty: the preset's
  vocab_size: ""  # 0: every entity with min_links; empty: the preset's
  max_steps: 0  # of each component; 0: fitted to the corpus
  pipeline: "training/${vars.name}/pipeline"  # what `finetune` starts from, and `package` packs
  kb: "assets/demo-entities.csv"  # for `train-kb` and `finetune`: JSONL, CSV, TSV or a spaCy KB
  texts: ""  # for `train-kb`: unlabelled, one a line or as JSONL
  annotations: "assets/demo-annotations.jsonl"  # for `finetune`: JSONL, AIDA's TSV or .spacy
  version: "0.0.1"  # of the package
  wiki: "simplewiki"  # what `download` and `wikipedia` fetch
  date: "latest"
  ids: "titles"  # or "wikidata"
  mirror: "https://dumps.wikimedia.org"
  contact: ""  # your email or web address, for Wikimedia; empty: BERTENTITY_CONTACT
  # For the workflows of docs/papers.md:
  aida: "assets/demo-aida.tsv"  # AIDA-YAGO2-dataset.tsv
  added_entities: "paper"  # or "none": whether AIDA's entities join a vocabulary
  tasks: "assets/demo-tasks"  # the downstream tasks' data, or "hub" to download it
  world_models: "each"  # or "one": a Bi-MPR for each target world, or one for all
  sample: 0  # mentions of a split that are scored; 0: all
  seed: 0

  # Arguments that several commands share, made of the variables above.
  # spaCy pastes them into JSON, so their quotes need a backslash.
  _run: \"--max-steps=${vars.max_steps}\" \"--gpu-id=${vars.gpu}\"
  _study: --output \"training/${vars.name}/papers\" \"--seed=${vars.seed}\" ${vars._run}
  _reranker_encoders: \"--encoder=${vars.reranker_encoder}\" \"--search-encoder=${vars.encoder}\"
  _dump: >-
    \"${vars.dump}\" \"--red-links=${vars.red_links}\" \"--min-links=${vars.min_links}\"
    \"--lang=${vars.lang}\" \"--namespaces=${vars.namespaces}\"
    \"--max-pages=${vars.max_pages}\"
  _convert_wiki: >-
    convert wiki ${vars._dump} --output \"corpus/${vars.name}/wiki\"
    \"--entities=${vars.entities}\" \"--preset=configs/${vars.preset}.cfg\"
  _train_reranker: >-
    train \"configs/reranker/${vars.preset}.cfg\" --output \"training/${vars.name}/reranker\"
    ${vars._reranker_encoders} \"--reader=${vars.reader}\" ${vars._run} --or-base --skip-finished

directories: ["assets", "configs", "corpus", "training", "packages"]

# `spacy project assets --extra` fetches these.
assets:
  - dest: "assets/downloads/zeshel.tar.bz2"
    url: "https://drive.usercontent.google.com/download?id=1ZcKZ1is0VEkY9kNfPxIG19qEIqHE5LIO&export=download&confirm=t"
    description: "Zeshel (Logeswaran et al. 2019, CC BY-SA)"
    extra: true
  - dest: "assets/downloads/tfidf_candidates.tar.bz2"
    url: "https://drive.usercontent.google.com/download?id=1wGppj3ivE7jBaDzDlovWAvaBzLhPjR8B&export=download&confirm=t"
    description: "Zeshel's official top-64 candidates"
    extra: true

workflows:
  train: ["convert-wiki", "convert-zeshel", "fit-linker", "fit-reranker", "assemble"]
  wikipedia: ["download", "train-download"]
  train-kb: ["fit-kb"]
  train-linker: ["convert-wiki", "fit-linker"]
  train-reranker: ["convert-wiki-unless-zeshel", "convert-zeshel", "fit-reranker"]
  paper-bert-entity: ["convert-wiki-all", "study-bert-entity"]
  paper-downstream: ["check-tasks", "convert-wiki-all", "export-setting-1", "study-downstream"]
  paper-bi-mpr: ["convert-zeshel-or-demo", "study-bi-mpr"]
  ablate-linker: ["convert-wiki", "compare-linkers"]
  ablate-reranker: ["convert-zeshel-or-demo", "compare-rerankers"]

# `spacy project` reads `deps` whole into memory, and remembers only a command's last run. So no
# command has any, and each skips finished work by itself.
commands:
  - name: "download"
    help: "Download the wiki named by `wiki` to assets/downloads/WIKI"
    script:
      - >-
        python -m spacy_bertentity download "${vars.wiki}" --output "assets/downloads/${vars.wiki}"
        "--date=${vars.date}" "--ids=${vars.ids}" "--mirror=${vars.mirror}"
        "--contact=${vars.contact}"
    no_skip: true

  - name: "train-download"
    help: "Run `train` on assets/downloads/WIKI, with WIKI as its name unless `name` is set"
    script:
      # Workflows cannot nest, so this hands on every variable that `train` reads.
      - >-
        python -m spacy_bertentity train-download "assets/downloads/${vars.wiki}"
        "--vars.name=${vars.name}" "--vars.zeshel=${vars.zeshel}"
        "--vars.candidates=${vars.candidates}" "--vars.red_links=${vars.red_links}"
        "--vars.min_links=${vars.min_links}" "--vars.entities=${vars.entities}"
        "--vars.lang=${vars.lang}" "--vars.namespaces=${vars.namespaces}"
        "--vars.max_pages=${vars.max_pages}" "--vars.preset=${vars.preset}" "--vars.gpu=${vars.gpu}"
        "--vars.encoder=${vars.encoder}" "--vars.reranker_encoder=${vars.reranker_encoder}"
        "--vars.head=${vars.head}" "--vars.reader=${vars.reader}"
        "--vars.vocab_size=${vars.vocab_size}" "--vars.max_steps=${vars.max_steps}"
    no_skip: true

  - name: "convert-wiki"
    help: "Convert the dump to corpus/NAME/wiki"
    script:
      - python -m spacy_bertentity ${vars._convert_wiki}
    no_skip: true

  - name: "convert-wiki-unless-zeshel"
    help: "The same, but only if the reranker is to learn from the dump"
    script:
      - python -m spacy_bertentity branch "--if-empty=${vars.zeshel}" -- ${vars._convert_wiki}
    no_skip: true

  - name: "convert-zeshel"
    help: "Convert Zeshel, if `zeshel` is set, to corpus/NAME/zeshel"
    script:
      - &convert-zeshel-if-set >-
        python -m spacy_bertentity branch "--if-set=${vars.zeshel}" --
        convert zeshel "${vars.zeshel}" --output "corpus/${vars.name}/zeshel"
        "--candidates=${vars.candidates}"
    no_skip: true

  - name: "fit-linker"
    help: "Train the linker on the converted corpus, to training/NAME/linker"
    script:
      - >-
        python -m spacy_bertentity train "configs/${vars.preset}.cfg"
        --output "training/${vars.name}/linker" --paths.corpus "corpus/${vars.name}/wiki"
        "--encoder=${vars.encoder}" "--head=${vars.head}" "--vocab-size=${vars.vocab_size}"
        ${vars._run} --or-base --skip-finished
    no_skip: true

  - name: "fit-reranker"
    help: "Train the reranker on Zeshel's corpus or else the wiki's, to training/NAME/reranker"
    script:
      - >-
        python -m spacy_bertentity branch "--if-set=${vars.zeshel}" --
        ${vars._train_reranker} --paths.corpus "corpus/${vars.name}/zeshel"
      - >-
        python -m spacy_bertentity branch "--if-empty=${vars.zeshel}" --
        ${vars._train_reranker} --paths.corpus "corpus/${vars.name}/wiki"
    no_skip: true

  - name: "assemble"
    help: "Write the pipeline that users load to training/NAME/pipeline"
    script:
      - >-
        python -m spacy_bertentity assemble "training/${vars.name}/linker/model-best"
        --reranker "training/${vars.name}/reranker/model-best" --corpus "corpus/${vars.name}/wiki"
        --output "training/${vars.name}/pipeline" "--gpu-id=${vars.gpu}"
    no_skip: true

  - name: "fit-kb"
    help: "Train both components on the catalogue `kb` and any `texts`, to training/NAME/pipeline"
    script:
      - >-
        python -m spacy_bertentity fit "${vars.kb}" "--texts=${vars.texts}"
        --output "training/${vars.name}/pipeline" "--lang=${vars.lang}" "--encoder=${vars.encoder}"
        "--reranker-encoder=${vars.reranker_encoder}" "--seed=${vars.seed}" "--gpu-id=${vars.gpu}"
    no_skip: true

  - name: "finetune"
    help: "Teach `pipeline` the entities of `kb` and the `annotations`, to training/NAME/finetuned"
    script:
      - >-
        python -m spacy_bertentity finetune "${vars.pipeline}" "--kb=${vars.kb}"
        "--annotations=${vars.annotations}" --output "training/${vars.name}/finetuned" ${vars._run}
    no_skip: true

  - name: "package"
    help: "Build a wheel of `pipeline`, under packages/"
    script:
      - >-
        python -m spacy package "${vars.pipeline}" packages "--name=${vars.name}"
        "--version=${vars.version}" --build wheel --force
    no_skip: true

  - name: "evaluate"
    help: "Score the linker on the wiki's test pages, beside the dictionary baseline"
    script:
      - >-
        python -m spacy_bertentity evaluate "training/${vars.name}/linker/model-best"
        "corpus/${vars.name}/wiki/test" --output "training/${vars.name}/scores.json"
        --report "training/${vars.name}/report.html" "--gpu-id=${vars.gpu}"
    no_skip: true

  - name: "evaluate-pipeline"
    help: "Score the assembled pipeline on the wiki's test pages, beside the linker alone"
    script:
      - >-
        python -m spacy_bertentity evaluate "training/${vars.name}/pipeline"
        "corpus/${vars.name}/wiki/test" --output "training/${vars.name}/pipeline-scores.json"
        --report "training/${vars.name}/pipeline-report.html" "--gpu-id=${vars.gpu}"
    no_skip: true

  - name: "convert-wiki-all"
    help: "Convert the dump with common nouns and dates, as the paper has it, to corpus/NAME/wiki-all"
    script:
      - >-
        python -m spacy_bertentity convert wiki ${vars._dump}
        --output "corpus/${vars.name}/wiki-all" --entities=all
    no_skip: true

  - name: "convert-zeshel-or-demo"
    help: "Convert Zeshel, or without it the bundled worlds, to corpus/NAME/zeshel"
    script:
      - *convert-zeshel-if-set
      - >-
        python -m spacy_bertentity branch "--if-empty=${vars.zeshel}" --
        convert zeshel assets/demo-zeshel --output "corpus/${vars.name}/zeshel"
    no_skip: true

  - name: "study-bert-entity"
    help: "Train the five systems of BERT+Entity's Table 1, and print it"
    script:
      - >-
        python -m spacy_bertentity study bert-entity --corpus "corpus/${vars.name}/wiki-all"
        "--aida=${vars.aida}" "--added-entities=${vars.added_entities}"
        "--encoder=${vars.encoder}" ${vars._study}
    no_skip: true

  - name: "check-tasks"
    help: "Find the downstream tasks' data, or download it"
    script:
      - python -m spacy_bertentity study check-tasks "--data=${vars.tasks}"
    no_skip: true

  - name: "export-setting-1"
    help: "Train Setting I, unless Table 1 has, and export its encoder"
    script:
      - >-
        python -m spacy_bertentity train configs/setting-1.cfg
        --paths.corpus "corpus/${vars.name}/wiki-all"
        --output "training/${vars.name}/papers/setting-1" "--encoder=${vars.encoder}"
        "--system.seed=${vars.seed}" ${vars._run} --skip-finished
      - >-
        python -m spacy_bertentity export "training/${vars.name}/papers/setting-1/model-last"
        --output "training/${vars.name}/papers/exported"
    no_skip: true

  - name: "study-downstream"
    help: "Train each task with and without the exported encoder, and print BERT+Entity's Table 3"
    script:
      - >-
        python -m spacy_bertentity study downstream "training/${vars.name}/papers/exported"
        "--data=${vars.tasks}" "--encoder=${vars.encoder}" ${vars._study}
    no_skip: true

  - name: "study-bi-mpr"
    help: "Train Bi-MPR's systems and length settings, print its tables, and plot accuracy and time"
    script:
      - >-
        python -m spacy_bertentity study bi-mpr --corpus "corpus/${vars.name}/zeshel"
        "--world-models=${vars.world_models}" "--sample=${vars.sample}"
        ${vars._reranker_encoders} ${vars._study}
    no_skip: true

  - name: "compare-linkers"
    help: "Compare the `cpu` linker with a frozen one, and with each of the head's changes off"
    script:
      - >-
        python -m spacy_bertentity study compare cpu ablations/frozen ablations/no-gate
        ablations/no-name-rows ablations/no-priors ablations/no-reject --name linkers
        --corpus "corpus/${vars.name}/wiki" "--encoder=${vars.encoder}" ${vars._study}
    no_skip: true

  - name: "compare-rerankers"
    help: "Compare the three readers, and Whole Entity Masking, at the `cpu` preset's size"
    script:
      - >-
        python -m spacy_bertentity study compare reranker/ablations/baseline
        reranker/ablations/uni-mpr reranker/ablations/bi-mpr reranker/ablations/bi-mpr-wem
        --name rerankers --corpus "corpus/${vars.name}/zeshel" "--sample=${vars.sample}"
        ${vars._reranker_encoders} ${vars._study}
    no_skip: true
