echo 'fetched 3 sources'
