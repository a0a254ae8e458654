from budgetxfer.artifacts import keys
from budgetxfer.study.training import Training


def training_key(settings):
    return keys.training_key("ner", [b"an example"], "a model", settings, seed=1)


def test_a_new_setting_changes_no_key_until_a_study_sets_it():
    class LaterTraining(Training):
        warm_up: float = 0

    assert training_key(LaterTraining(max_epochs=2)) == training_key(Training(max_epochs=2))
    assert training_key(LaterTraining(max_epochs=2, warm_up=0.1)) != training_key(Training(max_epochs=2))


def test_a_default_gives_one_key_whether_or_not_it_is_written_out():
    assert training_key(Training(**Training().model_dump())) == training_key(Training())


def test_the_defaults_are_those_that_stored_keys_stand_for():
    """Keys leave defaults out. To change one of these, raise the training stage's version as well."""
    stored = Training(
        learning_rate=2e-5,
        weight_decay=0.01,
        batch_size=16,
        max_length=128,
        max_epochs=10,
        patience=3,
        validation_fraction=0.1,
        precision="fp32",
    )
    assert (keys.VERSIONS["training"], stored) == (2, Training())
