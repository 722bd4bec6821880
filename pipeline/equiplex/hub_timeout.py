"""A setting of the Hugging Face client that would make its downloads fail."""

_DAY = 86_400


def limit_hub_timeout() -> None:
    """Wait at most a day for the hub to answer, whatever ``HF_HUB_ETAG_TIMEOUT`` says.

    Behind a mirror it is often set to years, and the client cannot connect with over 24 days.
    """
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
