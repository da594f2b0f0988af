"""Put the default models in the Hugging Face cache, by loading them as the product does."""

from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.models import load_models
from s_agent_ros.perception.vocabulary import Thing, Vocabulary

load_models(ModelsConfig(device="cpu"), Vocabulary({"chair": Thing()}))
