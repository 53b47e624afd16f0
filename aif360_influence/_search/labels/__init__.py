"""The search for wrong labels: from a ``checked`` sample or, ``unchecked``, on a supposition."""
