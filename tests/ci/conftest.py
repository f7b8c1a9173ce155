from campaign.conftest import allocator  # noqa: F401
