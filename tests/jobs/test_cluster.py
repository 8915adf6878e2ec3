def test_a_worker_finishes_an_experiment(cluster):
    client = cluster.api().client
    cluster.worker()
    spec = client.get("/presets/figure-9.1").json() | {"episodes": 10}
    assert client.post("/experiments?wait=60", json=spec).json()["status"] == "succeeded"
