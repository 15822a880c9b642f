from pydantic import BaseModel, ConfigDict, ValidationError


class Model(BaseModel):
    # Deferred, so that a command pays only for the models it uses.
    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"'{'.'.join(map(str, problem['loc']))}': {problem['msg']}"
