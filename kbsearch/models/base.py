from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    # Deferred, so that a command pays only for the models it uses.
    model_config = ConfigDict(extra="forbid", defer_build=True)
