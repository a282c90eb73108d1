"""Stand-ins for the work behind a command."""


def spy(monkeypatch, owner, name, result=None):
    """Replaces a function. Gives its calls, each as its arguments and then any keywords' dict."""
    calls = []

    def record(*arguments, **keywords):
        calls.append((*arguments, keywords) if keywords else arguments)
        return result

    monkeypatch.setattr(owner, name, record)
    return calls
