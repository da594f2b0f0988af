"""Put the default and the test models in the Hugging Face cache, by loading them."""

from s_agent_ros.chat.local import LocalChat
from s_agent_ros.perception.config import SAM_TINY, ModelsConfig
from s_agent_ros.perception.models import load_models
from s_agent_ros.perception.vocabulary import Thing, Vocabulary

load_models(ModelsConfig(device="cpu", segmenter=SAM_TINY), Vocabulary({"chair": Thing()}))
# The tests of the model planner run this one.
LocalChat("HuggingFaceTB/SmolVLM-256M-Instruct", "cpu")
