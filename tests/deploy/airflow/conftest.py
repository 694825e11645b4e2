import pytest

from tests.deploy.airflow.installation import Airflow


@pytest.fixture(scope="session")
def fresh_database(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    Airflow(home, home / "sources.yaml").call("db", "migrate")
    return (home / "airflow.db").read_bytes()


@pytest.fixture
def new_airflow(tmp_path_factory, workspace, fresh_database):
    """Makes installations in which nothing has been set up, and which share the workspace."""
    made = []

    def make():
        made.append(Airflow(tmp_path_factory.mktemp("airflow"), workspace.config))
        (made[-1].home / "airflow.db").write_bytes(fresh_database)
        return made[-1]

    yield make
    for airflow in made:
        airflow.close()


@pytest.fixture
def airflow(new_airflow):
    return new_airflow()
